package authz

import (
	"bytes"
	"context"
	"crypto/subtle"
	"hash/maphash"
	"math/rand/v2"
	"sync"
	"time"

	"nearby/internal/dense"
)

const (
	// ways makes a cacheSet one cache line, and rarely full before the table is.
	ways          = 32
	sweepInterval = time.Minute
)

// digest stands for a token in the cache without the cost of a cryptographic
// hash. A hit proves that the caller has the last 140 bits of a verified
// token's signature, which only its holder can, and yields that token's claims,
// never those presented. The keyed hash of the whole makes an altered copy miss
// too. At least 114 bits of the signature are not kept, so the cache holds no
// credential.
type digest struct {
	hash uint64
	tail [24]byte
}

// tag is never zero, which marks a free slot.
func (d *digest) tag() byte { return max(1, byte(d.hash>>56)) }

// cache remembers tokens that passed every check. It is a set-associative
// table, because a Go map keeps growing under a steady turnover of keys, and
// otter's bookkeeping makes each read slower (see BenchmarkVerify).
type cache struct {
	seed maphash.Seed
	sets []cacheSet
}

type cacheSet struct {
	mu   sync.Mutex
	tags [ways]byte
	// slots ends at the last one in use, so that few tokens take little memory.
	slots []cacheSlot
}

type cacheSlot struct {
	digest digest
	token  verified
}

func newCache(tokens int) *cache {
	return &cache{seed: maphash.MakeSeed(), sets: make([]cacheSet, tokens/ways)}
}

func (c *cache) digest(token string) digest {
	d := digest{hash: maphash.String(c.seed, token)}
	copy(d.tail[:], token[max(0, len(token)-len(d.tail)):])
	return d
}

func (c *cache) set(d digest) *cacheSet { return &c.sets[uint32(d.hash)%uint32(len(c.sets))] }

// get misses if the token's key has been retired.
func (c *cache) get(d digest) (verified, bool) {
	s := c.set(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.find(d)
	if i < 0 || s.slots[i].token.key.retired.Load() {
		return verified{}, false
	}
	s.slots[i].token.reused = true
	return s.slots[i].token, true
}

func (c *cache) put(d digest, t verified, now time.Time) {
	s := c.set(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.find(d)
	if i < 0 {
		i = s.vacancy(now)
	}
	if i == len(s.slots) {
		s.slots = append(dense.Fit(s.slots), cacheSlot{})
	}
	s.tags[i], s.slots[i] = d.tag(), cacheSlot{d, t}
}

// find returns the index of a token's slot, or -1.
func (s *cacheSet) find(d digest) int {
	for i := 0; ; i++ {
		skipped := bytes.IndexByte(s.tags[i:], d.tag())
		if skipped < 0 {
			return -1
		}
		i += skipped
		if held := &s.slots[i].digest; held.hash == d.hash && subtle.ConstantTimeCompare(held.tail[:], d.tail[:]) == 1 {
			return i
		}
	}
}

// vacancy picks a slot for a new token. With none free it prefers a token that
// is dead or was used only once, so that a flood of one-use tokens displaces itself.
func (s *cacheSet) vacancy(now time.Time) int {
	if free := bytes.IndexByte(s.tags[:], 0); free >= 0 {
		return free
	}
	first := rand.IntN(ways)
	for n := range ways {
		i := (first + n) % ways
		if t := &s.slots[i].token; !t.reused || t.dead(now) {
			return i
		}
	}
	return first
}

func (t *verified) dead(now time.Time) bool {
	return now.Unix() >= t.period.until || t.key.retired.Load()
}

// run forgets dead tokens, and the subjects in them, until ctx ends.
func (c *cache) run(ctx context.Context, now func() time.Time) {
	tick := time.Tick(sweepInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			c.sweep(now())
		}
	}
}

func (c *cache) sweep(now time.Time) {
	for i := range c.sets {
		c.sets[i].sweep(now)
	}
}

func (s *cacheSet) sweep(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, tag := range s.tags {
		if tag != 0 && s.slots[i].token.dead(now) {
			s.tags[i], s.slots[i] = 0, cacheSlot{}
		}
	}
	if used := len(bytes.TrimRight(s.tags[:], "\x00")); used < len(s.slots) {
		s.slots = append([]cacheSlot(nil), s.slots[:used]...)
	}
}
