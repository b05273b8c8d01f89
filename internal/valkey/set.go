package valkey

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"strconv"
	"sync/atomic"
	"time"

	driver "github.com/valkey-io/valkey-go"

	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
)

// Set is the presence.Set of a whole cluster. In Valkey it is:
//
//   - for each bucket, a hash of sealed records by alias, and a sorted set of what is due to expire;
//   - for each cell of each space, its entries by block, and a sorted set of those that overflow;
//   - for each region, a directory of the cells that may hold an entry.
//
// A record or an entry counts only while its revision is the one in the store.
type Set struct {
	client   *Client
	limiter  *Limiter
	profiles *Profiles

	aliases *privacy.Hasher
	spaces  *privacy.Hasher
	records *privacy.Sealer
	entries cipher.AEAD
	buckets [buckets]bucket

	// recent holds the records last read here. A write that guesses right from them saves a round trip.
	recent [4096]atomic.Pointer[recentRecord]
	hints  hints
}

// bucket is keys that share a shard. Regions are numbered as buckets are.
type bucket struct{ records, due, directory string }

type recentRecord struct {
	id     person.ID
	sealed string
}

var _ presence.Set = (*Set)(nil)

// NewSet returns the set of the given name. Nothing in Valkey links its members to another set's.
func (c *Client) NewSet(name string, limiter *Limiter, profiles *Profiles) *Set {
	s := &Set{
		client: c, limiter: limiter, profiles: profiles,
		aliases: c.aliases(name), spaces: c.keys.Hasher("valkey space/" + name), records: c.keys.Sealer("valkey record/" + name),
	}
	key := c.keys.Hasher("valkey entry").Sum([]byte(name))
	block, err := aes.NewCipher(key[:])
	if err == nil {
		s.entries, err = cipher.NewGCMWithTagSize(block, entryTagSize)
	}
	if err != nil {
		panic(err) // only the sizes can be wrong
	}
	for i := range s.buckets {
		base := c.key(strconv.Itoa(i), name)
		s.buckets[i] = bucket{base + ":records", base + ":due", base + ":cells"}
	}
	return s
}

// Enter implements presence.Set.
func (s *Set) Enter(ctx context.Context, id person.ID, now time.Time, spend ...ratelimit.Kind) (m presence.Member, present bool, err error) {
	who, own := aliasOf(s.aliases, id), []lookup{{id: id}}
	var fetched chan struct{}
	if s.profiles.recall(own, false); !own[0].known {
		fetched = make(chan struct{})
		go func() {
			// This only warms the cache, since it may read before the Sync does.
			_ = s.profiles.answer(ctx, []lookup{{id: id}}, false)
			close(fetched)
		}()
	}
	results, err := s.doSynced(ctx, s.fetch(who), s.limiter.spend(id, now, spend))
	if err == nil {
		err = s.limiter.refusal(&results[1])
	}
	if err != nil {
		return m, false, err
	}
	if m, present = s.member(id, who, &results[0], now); !present {
		return m, false, nil
	}
	if fetched != nil {
		<-fetched
	}
	own[0].revision = m.Profile.Revision
	if err := s.profiles.answer(ctx, own, true); err != nil {
		return presence.Member{}, false, err
	}
	own[0].complete(&m)
	return m, true, nil
}

// Members implements presence.Set.
func (s *Set) Members(ctx context.Context, now time.Time, ids ...person.ID) ([]presence.Member, error) {
	aliases, reads := make([]alias, len(ids)), make([]command, len(ids))
	for i, id := range ids {
		aliases[i] = aliasOf(s.aliases, id)
		reads[i] = s.fetch(aliases[i])
	}
	results, err := s.doSynced(ctx, reads...)
	if err != nil {
		return nil, err
	}
	members, lookups := make([]presence.Member, 0, len(ids)), make([]lookup, 0, len(ids))
	for i, id := range ids {
		if m, present := s.member(id, aliases[i], &results[i], now); present {
			members, lookups = append(members, m), append(lookups, lookup{id: id, revision: m.Profile.Revision})
		}
	}
	if err := s.profiles.answer(ctx, lookups, true); err != nil {
		return nil, err
	}
	for i := range members {
		lookups[i].complete(&members[i])
	}
	return members, nil
}

// complete gives a member their profile. A stale one keeps the revision that they
// were put with, so that to renew them as they are does not make them current.
func (l *lookup) complete(m *presence.Member) {
	m.Profile, m.Stale = *l.profile, !l.current
	m.Profile.Revision = l.revision
}

// doSynced sends commands while the node catches up with the store.
func (s *Set) doSynced(ctx context.Context, commands ...command) ([]driver.ValkeyResult, error) {
	synced := s.profiles.db.BeginSync()
	results, err := s.client.do(ctx, commands...)
	if err != nil {
		return nil, err
	}
	return results, synced(ctx)
}

func (s *Set) fetch(who alias) command {
	return plain("HGET", s.buckets[who.bucket()].records, string(who[:]))
}

// member reads the reply to a fetch.
func (s *Set) member(id person.ID, who alias, reply *driver.ValkeyResult, now time.Time) (presence.Member, bool) {
	r := s.open(who, textOf(reply))
	s.remember(id, r.sealed)
	if !r.held || expired(r.Expires.UnixMilli(), now) {
		return presence.Member{}, false
	}
	r.ID = id
	return r.Member, true
}

func expired(atMillis int64, now time.Time) bool { return atMillis <= now.UnixMilli() }

func (s *Set) remember(id person.ID, sealed string) {
	s.recent[id.Hash()%uint64(len(s.recent))].Store(&recentRecord{id, sealed})
}

func (s *Set) guess(id person.ID) (sealed string) {
	if r := s.recent[id.Hash()%uint64(len(s.recent))].Load(); r != nil && r.id == id {
		return r.sealed
	}
	return ""
}

// Count implements presence.Set.
func (s *Set) Count(ctx context.Context, _ time.Time) (count int, err error) {
	reads := make([]command, buckets)
	for i := range reads {
		reads[i] = plain("HLEN", s.buckets[i].records)
	}
	results, err := s.client.do(ctx, reads...)
	for i := range results {
		n, _ := results[i].AsInt64() // do has checked the reply
		count += int(n)
	}
	return count, err
}
