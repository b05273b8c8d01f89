package valkey

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	driver "github.com/valkey-io/valkey-go"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
	"nearby/internal/testkit/servers"
)

var (
	paris = geo.Wrap(48.85, 2.35)
	start = time.Unix(1_800_000_000, 0)
	quiet = slog.New(slog.DiscardHandler)
)

// deployment is what its nodes share.
type deployment struct {
	tb     testing.TB
	config Config
	limits ratelimit.Config
	keys   *privacy.Keys
	db     store.DB
}

func deploy(tb testing.TB, url string) *deployment {
	db, err := bolt.Open(filepath.Join(tb.TempDir(), "store"))
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, db.Close()) })
	keys, err := privacy.NewKeys(rand.Text() + rand.Text())
	require.NoError(tb, err)
	d := &deployment{tb: tb, config: DefaultConfig(), limits: ratelimit.Unlimited(), keys: keys, db: db}
	d.config.URL, d.config.Timeout = url, writeTimeout
	return d
}

func onCluster(tb testing.TB) *deployment { return deploy(tb, servers.SharedCluster(tb).URL()) }

type node struct {
	*Set
	wire  *wire
	loads atomic.Int64
}

func (d *deployment) node() *node {
	client, err := Open(d.tb.Context(), d.config, d.keys, quiet)
	require.NoError(d.tb, err)
	d.tb.Cleanup(func() { require.NoError(d.tb, client.Close()) })
	n, people := &node{wire: &wire{Client: client.conn}}, roster.New(d.db, time.Now, quiet)
	client.conn = n.wire
	profiles, err := NewProfiles(d.tb.Context(), d.config, d.db, func(ctx context.Context, ids []person.ID) ([]presence.Profile, error) {
		n.loads.Add(1)
		return people.Profiles(ctx, ids)
	})
	require.NoError(d.tb, err)
	n.Set = client.NewSet("people", client.NewLimiter(d.limits), profiles)
	return n
}

// wire counts what a node sends to the real server, and lets a test step in before each round trip.
type wire struct {
	driver.Client
	trips, commands, members atomic.Int64
	before                   func() error
}

var errDead = errors.New("the node has died")

// at runs step once, after so many more round trips. If it fails, so does all that follows.
func (w *wire) at(trips int64, step func() error) {
	trips += w.trips.Load()
	once := sync.OnceValue(step)
	w.before = func() error {
		if w.trips.Load() <= trips {
			return nil
		}
		return once()
	}
}

func (w *wire) begin(commands int) error {
	w.trips.Add(1)
	w.commands.Add(int64(commands))
	if w.before == nil {
		return nil
	}
	return w.before()
}

func (w *wire) count(r driver.ValkeyResult) driver.ValkeyResult {
	if reply, _ := r.ToMessage(); reply.IsArray() {
		list, _ := reply.ToArray()
		w.members.Add(int64(len(list)))
	}
	return r
}

func (w *wire) Do(ctx context.Context, c driver.Completed) driver.ValkeyResult {
	if err := w.begin(1); err != nil {
		return driver.NewErrorResult(err)
	}
	return w.count(w.Client.Do(ctx, c))
}

func (w *wire) DoMulti(ctx context.Context, list ...driver.Completed) []driver.ValkeyResult {
	if err := w.begin(len(list)); err != nil {
		return slices.Repeat([]driver.ValkeyResult{driver.NewErrorResult(err)}, len(list))
	}
	results := w.Client.DoMulti(ctx, list...)
	for _, r := range results {
		w.count(r)
	}
	return results
}

func idOf(n int) person.ID { return person.IDFromHash(sha256.Sum256(fmt.Append(nil, n))) }

func cloaked(at geo.Point) privacy.Cloaked { return privacy.RestoreCloaked(at.Hash()) }

func memberAt(n int, at geo.Point) presence.Member {
	return presence.Member{
		ID: idOf(n), Fix: privacy.FixAt(at.Offset(123, 45)), FixedAt: start, At: cloaked(at), Listed: true, Expires: start.Add(time.Hour),
		Profile: presence.Profile{Revision: 1, Identity: person.Identity{Issuer: "local", Subject: fmt.Sprint("subject-", n)}},
	}
}

// enrol saves the records that the members' profiles come from.
func (d *deployment) enrol(members ...presence.Member) {
	for batch := range slices.Chunk(members, 10_000) {
		require.NoError(d.tb, d.db.Update(d.tb.Context(), func(w store.Writer) (err error) {
			for _, m := range batch {
				p := &m.Profile
				err = errors.Join(err, roster.Records.Put(w, m.ID[:], roster.Record{
					Revision: p.Revision, Identity: p.Identity, Blocks: len(p.Blocks), Settings: roster.Settings{Tags: p.Tags, Card: p.Card},
				}))
				for _, other := range p.Blocks {
					err = errors.Join(err, roster.Blocks.Put(w, append(m.ID[:], other[:]...), roster.Block{ID: other}))
				}
			}
			return err
		}))
	}
}

// together shares count calls of work among 32 goroutines.
func together(tb testing.TB, count int, work func(i int) error) {
	var next atomic.Int64
	var workers sync.WaitGroup
	errs := make([]error, 32)
	for w := range errs {
		workers.Go(func() {
			for i := int(next.Add(1)); i <= count && errs[w] == nil; i = int(next.Add(1)) {
				errs[w] = work(i - 1)
			}
		})
	}
	workers.Wait()
	require.NoError(tb, errors.Join(errs...))
}

func (d *deployment) add(set presence.Set, members ...presence.Member) {
	d.enrol(members...)
	together(d.tb, len(members), func(i int) error { return set.Put(d.tb.Context(), members[i], start) })
}

func nearest(tb testing.TB, set presence.Set, from geo.Point, radius geo.Meters, now time.Time) []presence.Hit {
	hits, err := set.Nearest(tb.Context(), presence.Query{Origin: from.Hash(), Radius: radius, Limit: 100, Now: now}, nil)
	require.NoError(tb, err)
	return hits
}

func held(tb testing.TB, set presence.Set, id person.ID) (m presence.Member, present bool) {
	members, err := set.Members(tb.Context(), start, id)
	require.NoError(tb, err)
	if len(members) == 0 {
		return m, false
	}
	return members[0], true
}

// stored returns the deployment's keys on every server.
func (n *node) stored(tb testing.TB) (keys []string) {
	for _, server := range n.wire.Nodes() {
		if role, _ := server.Do(tb.Context(), server.B().Info().Section("replication").Build()).ToString(); !isReplica(role) {
			some, err := server.Do(tb.Context(), server.B().Keys().Pattern(n.client.prefix+"*").Build()).AsStrSlice()
			require.NoError(tb, err)
			keys = append(keys, some...)
		}
	}
	return keys
}
