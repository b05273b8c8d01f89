package authz

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/stretchr/testify/require"
)

func (c *cache) size() int {
	n := 0
	for i := range c.sets {
		s := &c.sets[i]
		s.mu.Lock()
		n += ways - bytes.Count(s.tags[:], []byte{0})
		s.mu.Unlock()
	}
	return n
}

func TestACachedTokenCostsNoAllocation(t *testing.T) {
	v, token, ctx := start(t, configOf()), localKey.sign(localClaims(object{"pool": "adult"})), t.Context()
	require.Zero(t, testing.AllocsPerRun(100, func() {
		if c, err := v.Verify(ctx, token, epoch); err != nil || c.RequirePerson() != nil {
			t.Fatal("refused")
		}
	}))
}

func TestAnAlteredCopyOfACachedTokenIsRefused(t *testing.T) {
	v, token := start(t, configOf()), localKey.sign(localClaims(nil))
	accepted(t, v, token)
	for i := range token {
		altered := []byte(token)
		altered[i] ^= 1
		require.NotEmpty(t, outcome(t, v, string(altered)), "byte %d", i)
		require.NotEmpty(t, outcome(t, v, token[:i]))
		require.NotEmpty(t, outcome(t, v, token[i+1:]))
	}
}

func TestAHitNeedsTheSignatureEvenIfTheFastHashCollides(t *testing.T) {
	v, token := start(t, configOf()), localKey.sign(localClaims(nil))
	accepted(t, v, token)
	d := v.cache.digest(token)
	d.tail[0] ^= 1
	_, hit := v.cache.get(d)
	require.False(t, hit)
}

func TestOneUseTokensDisplaceEachOther(t *testing.T) {
	cfg := configOf()
	cfg.CacheTokens = 2000
	v := start(t, cfg)
	token := func(i int) string { return localKey.sign(localClaims(object{"jti": i})) }
	const regulars = 500
	for i := range 2 * regulars {
		accepted(t, v, token(i/2))
	}
	for i := range 5 * cfg.CacheTokens {
		accepted(t, v, token(regulars+i))
	}
	require.LessOrEqual(t, v.cache.size(), cfg.CacheTokens)
	kept := 0
	for i := range regulars {
		if _, ok := v.cache.get(v.cache.digest(token(i))); ok {
			kept++
		}
	}
	require.Equal(t, regulars, kept)
}

func heapBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestTheDefaultCacheStaysSmallUnderAFlood(t *testing.T) {
	before, limit := heapBytes(), DefaultConfig().CacheTokens
	c, key := newCache(limit), &signingKey{}
	for i := range 3 * limit {
		subject := fmt.Sprintf("%036d", i)
		c.put(c.digest(subject), verified{key: key, text: subject, period: period{until: epoch.Unix() + 1}}, epoch)
	}
	full := heapBytes() - before
	t.Logf("%d tokens take %.1f MB", c.size(), float64(full)/1e6)
	require.InDelta(t, limit, c.size(), ways)
	require.Less(t, full, int64(25e6))

	c.sweep(epoch.Add(time.Second))
	require.Less(t, heapBytes()-before, int64(1e6))
	require.Zero(t, c.size())
}

// The bubble also fails if background work outlives the context.
func TestExpiredTokensAreForgottenInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := must(New(t.Context(), configOf(), testKeys, time.Now, quiet))
		for _, lifetime := range []time.Duration{time.Second, time.Hour} {
			must(v.Verify(t.Context(), must(Issue(secret, Grant{Subject: "ana", Lifetime: lifetime}, time.Now())), time.Now()))
		}
		time.Sleep(sweepInterval)
		synctest.Wait()
		require.Equal(t, 1, v.cache.size())
	})
}

// BenchmarkVerify uses 50,000 tokens of 800 bytes. Signing so many with RSA
// would take a minute, so they are variants of one token, put straight into the
// cache.
func BenchmarkVerify(b *testing.B) {
	v, ctx := start(b, configOf(newProvider(b, rsaKey.jwk()).issuer())), b.Context()
	token := rsaKey.sign(appClaims(object{"pad": strings.Repeat("x", 222)}))
	require.InDelta(b, 800, len(token), 10)
	entry := must(v.check(ctx, token))
	library := otter.Must(&otter.Options[digest, verified]{MaximumSize: DefaultConfig().CacheTokens})
	tokens := make([]string, 50_000)
	for i := range tokens {
		tokens[i] = fmt.Sprintf("%s%08d", token[:len(token)-8], i)
		v.cache.put(v.cache.digest(tokens[i]), entry, epoch)
		library.Set(v.cache.digest(tokens[i]), entry)
	}
	run := func(name string, ok func(token string) bool) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var spent time.Duration
			var batch [64]string
			for b.Loop() {
				// A server has just read the header, so the token is in the
				// processor's cache. Counting its dots puts it there.
				for i := range batch {
					batch[i] = tokens[rand.IntN(len(tokens))]
					if strings.Count(batch[i], ".") != 2 {
						b.Fatal("not a JWT")
					}
				}
				began := time.Now()
				for _, token := range batch {
					if !ok(token) {
						b.Fatal("refused")
					}
				}
				spent += time.Since(began)
			}
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N*len(batch)), "ns/token")
		})
	}
	run("hit", func(t string) bool { _, err := v.Verify(ctx, t, epoch); return err == nil })
	run("digest only", func(t string) bool { return v.cache.digest(t) != digest{} })
	run("lookup", func(t string) bool { _, ok := v.cache.get(v.cache.digest(t)); return ok })
	run("lookup in otter", func(t string) bool { _, ok := library.GetIfPresent(v.cache.digest(t)); return ok })
	run("miss", func(string) bool { _, err := v.check(ctx, token); return err == nil })
}
