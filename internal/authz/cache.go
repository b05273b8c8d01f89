package authz

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"maps"
	"sync"
	"time"
)

const (
	cacheShards    = 64
	evictionSample = 8
	sweepInterval  = time.Minute
	// tailBytes covers the shortest signature (43 characters), and with eight
	// more bytes still fits one SHA-256 block.
	tailBytes = 47
)

// digest stands for a token in the cache, which so holds no credentials.
type digest [16]byte

// cache remembers tokens that passed every check. Refused tokens never enter.
type cache struct {
	seed     maphash.Seed
	perShard int
	shards   [cacheShards]cacheShard
}

type cacheShard struct {
	mu     sync.Mutex
	tokens map[digest]verified
}

func newCache(tokens int) *cache {
	c := &cache{seed: maphash.MakeSeed(), perShard: tokens / cacheShards}
	for i := range c.shards {
		c.shards[i].tokens = map[digest]verified{}
	}
	return c
}

// digest spends SHA-256 only on the token's end. A hit therefore proves that
// the caller has about 256 bits of a verified token's signature, which only its
// holder can, and it yields that token's claims, never those presented. The
// fast keyed hash of the whole is there so that an altered copy misses too.
func (c *cache) digest(token string) digest {
	var block [8 + tailBytes]byte
	binary.LittleEndian.PutUint64(block[:], maphash.String(c.seed, token))
	copy(block[8:], token[max(0, len(token)-tailBytes):])
	sum := sha256.Sum256(block[:])
	return digest(sum[:len(digest{})])
}

func (c *cache) shard(d digest) *cacheShard { return &c.shards[d[0]%cacheShards] }

// get misses if the token's key has been retired.
func (c *cache) get(d digest) (verified, bool) {
	s := c.shard(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	t, ok := s.tokens[d]
	if !ok || t.key.retired.Load() {
		return verified{}, false
	}
	if !t.reused {
		t.reused = true
		s.tokens[d] = t
	}
	return t, true
}

func (c *cache) put(d digest, t verified, now time.Time) {
	s := c.shard(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.tokens) >= c.perShard {
		s.evict(now)
	}
	s.tokens[d] = t
}

// evict drops one of a few tokens that map order picks at random. It prefers
// one that is dead or was used only once, so that a flood of one-use tokens
// mostly displaces itself.
func (s *cacheShard) evict(now time.Time) {
	seen := 0
	for d, t := range s.tokens {
		if seen++; seen == evictionSample || !t.reused || t.dead(now) {
			delete(s.tokens, d)
			return
		}
	}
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
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		maps.DeleteFunc(s.tokens, func(_ digest, t verified) bool { return t.dead(now) })
		if len(s.tokens) == 0 {
			// A map never shrinks.
			s.tokens = map[digest]verified{}
		}
		s.mu.Unlock()
	}
}
