package abuse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/consent"
	"nearby/internal/geo"
	"nearby/internal/metrics"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
)

var (
	berlin   = geo.Wrap(52.52, 13.405)
	paris    = geo.Wrap(48.857, 2.352)
	tokyo    = geo.Wrap(35.68, 139.69)
	midnight = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
)

// world is a monitor on a real store, with a clock that the test sets.
type world struct {
	*Monitor
	tb     testing.TB
	memory *Memory
	now    time.Time
}

func observing(c *Config) { c.ObserveOnly = true }

func newWorld(tb testing.TB, secret int, options ...func(*Config)) *world {
	tb.Helper()
	config := DefaultConfig()
	for _, option := range options {
		option(&config)
	}
	require.NoError(tb, config.Validate())
	keys, err := privacy.NewKeys(fmt.Sprintf("%032d", secret))
	require.NoError(tb, err)
	db, err := bolt.Open(filepath.Join(tb.TempDir(), "store"))
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, db.Close()) })

	w := &world{tb: tb, memory: new(Memory), now: midnight}
	now := func() time.Time { return w.now }
	w.Monitor = New(Deps{
		Config: config, States: w.memory, Cloak: privacy.NewCloak(keys, privacy.DefaultConfig()), Metrics: metrics.New(), Now: now,
		Roster: roster.New(db, now, slog.New(slog.DiscardHandler)), Limiter: ratelimit.NewMemory(ratelimit.DefaultConfig()),
	})
	return w
}

// inBothModes runs a test with and without the automatic response.
func inBothModes(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	t.Run("responding", func(t *testing.T) { test(t, newWorld(t, 1)) })
	t.Run("observing", func(t *testing.T) { test(t, newWorld(t, 1, observing)) })
}

func (w *world) wait(d time.Duration) { w.now = w.now.Add(d) }

func (w *world) merge() {
	if err := w.Merge(context.Background()); err != nil {
		w.tb.Fatal(err)
	}
}

// take merges, then takes the signals out of the outbox.
func (w *world) take() (signals []Signal) {
	w.merge()
	for l := w.outbox.oldest(); l != nil; l = w.outbox.oldest() {
		signals = append(signals, l.Signal)
		w.outbox.advance(false)
	}
	return signals
}

func (w *world) kinds() (kinds []Kind) {
	for _, signal := range w.take() {
		kinds = append(kinds, signal.Kind)
	}
	return kinds
}

func (w *world) state(id person.ID) (state State) {
	require.NoError(w.tb, w.memory.Update(context.Background(), []person.ID{id}, w.now, func(_ int, s *State) { state = *s }))
	return state
}

func idOf(n int) person.ID { return person.IDFromHash(sha256.Sum256(fmt.Append(nil, n))) }

// phone stands between a simulated person and the monitor as people.Service does,
// but needs no record, so that thousands are quick to simulate.
type phone struct {
	*world
	id        person.ID
	precision privacy.Precision
	fix       geo.Point
	at        privacy.Cloaked
	present   bool
}

func (w *world) phone(n int) *phone { return &phone{world: w, id: idOf(n)} }

func (p *phone) report(to geo.Point, accuracy geo.Meters, age time.Duration) (held bool) {
	if p.present && geo.Distance(p.fix, to) < people.MinMove {
		return false
	}
	at := p.deps.Cloak.Person(p.id, privacy.FixAt(to), p.precision)
	held, err := p.Moved(context.Background(), people.Move{ID: p.id, To: at, Shown: p.precision, Accuracy: accuracy, TakenAt: p.now.Add(-age), Now: p.now})
	if err != nil {
		p.tb.Fatal(err)
	}
	if !held {
		p.fix, p.at, p.present = to, at, true
	}
	return held
}

// goTo reports each point in turn, and returns which were held.
func (p *phone) goTo(points ...geo.Point) (held []bool) {
	for _, to := range points {
		held = append(held, p.report(to, 10, 0))
	}
	return held
}

func (p *phone) search(hits ...presence.Hit) { p.Searched(p.id, p.at, hits, p.now) }

func (p *phone) hit() presence.Hit { return presence.Hit{ID: p.id, At: p.at} }

func (p *phone) edit(edit func(store.Writer, *roster.Change) error) {
	_, err := p.deps.Roster.Edit(context.Background(), p.id, edit)
	require.NoError(p.tb, err)
}

var byPerson = consent.Act{Actor: consent.ByPerson, Source: "test"}

func (p *phone) enrol() *phone {
	p.edit(func(_ store.Writer, c *roster.Change) error {
		c.After.Identity, c.After.CreatedAt = person.Identity{Issuer: "test", Subject: p.id.String()}, c.At
		c.After.Consents[consent.Nearby], c.By = consent.Grant{Number: 1}, byPerson
		return nil
	})
	return p
}

func (p *phone) withdraw() {
	p.present = false
	p.edit(func(_ store.Writer, c *roster.Change) error { c.Withdraw(consent.Nearby, byPerson); return nil })
}

func (p *phone) erase() {
	p.present = false
	p.edit(func(w store.Writer, c *roster.Change) error { return c.Erase(w, byPerson) })
}

// strangers returns hits for n people whom no test moves.
func strangers(n int) []presence.Hit {
	hits := make([]presence.Hit, n)
	for i := range hits {
		hits[i].ID = idOf(-1 - i)
	}
	return hits
}
