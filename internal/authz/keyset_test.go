package authz

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
)

func TestStartsWithTheProviderDownAndRecovers(t *testing.T) {
	jwks := newProvider(t)
	jwks.answer(http.StatusBadGateway, "")
	cfg := configOf(jwks.issuer())
	cfg.Local = new(true)
	var log bytes.Buffer
	v, token := startPaced(t, cfg, onDemand, slog.New(slog.NewTextHandler(&log, nil))), rsaKey.sign(appClaims(nil))

	_, err := v.Verify(t.Context(), token, epoch)
	requireFault(t, err, fault.Unavailable, "identity_provider_unavailable")
	require.Equal(t, []string{"app"}, v.Down())
	accepted(t, v, localKey.sign(localClaims(nil)))
	eventually(t, func() bool { return jwks.fetches.Load() > 3 })

	jwks.publish(rsaKey.jwk())
	eventually(t, func() bool { return len(v.Down()) == 0 })
	accepted(t, v, token)

	// One more fetch puts the log's last write behind us.
	require.Equal(t, "token_key_unknown", outcome(t, v, ecKey("other").sign(appClaims(nil))))
	require.Equal(t, 1, strings.Count(log.String(), "status 502"), "an outage is logged once")
}

func TestAHungProviderDelaysNeitherStartUpNorRequests(t *testing.T) {
	jwks := newProvider(t)
	jwks.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	p := pace{gap: time.Millisecond, refresh: time.Hour, patience: time.Millisecond, timeout: 200 * time.Millisecond}
	v, token := startPaced(t, configOf(jwks.issuer()), p, quiet), rsaKey.sign(appClaims(nil))
	require.Equal(t, "identity_provider_unavailable", outcome(t, v, token))
	eventually(t, func() bool { return jwks.fetches.Load() > 0 })
	jwks.publish(rsaKey.jwk())
	eventually(t, func() bool { return outcome(t, v, token) == "" })
}

func TestKnownKeysOutliveAnOutage(t *testing.T) {
	for want, fail := range map[string]func(*provider){
		"status 500":      func(p *provider) { p.answer(500, `{"keys":[]}`) },
		"JSON key set":    func(p *provider) { p.answer(200, "<html>") },
		"X.509":           func(p *provider) { p.answer(200, `{"kid1":"-----BEGIN CERTIFICATE-----"}`) },
		"too large":       func(p *provider) { p.answer(200, strings.Repeat(" ", maxKeySetBytes)+`{"keys":[]}`) },
		"more than 100":   func(p *provider) { p.publish(slices.Repeat([]object{{}}, maxKeys+1)...) },
		"with status 302": func(p *provider) { p.handle(http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP) },
	} {
		t.Run(want, func(t *testing.T) {
			jwks := newProvider(t, rsaKey.jwk())
			v := start(t, configOf(jwks.issuer()))
			fail(jwks)
			require.Equal(t, "identity_provider_unavailable", outcome(t, v, ecKey("new").sign(appClaims(nil))))
			require.Equal(t, []string{"app"}, v.Down())
			accepted(t, v, rsaKey.sign(appClaims(nil)))
			_, err := fetchKeys(t.Context(), newKeyClient(time.Minute), jwks.url)
			require.ErrorContains(t, err, want)
		})
	}
}

func TestARotatedKeyWorksOnFirstUse(t *testing.T) {
	old, next := ecKey("old"), ecKey("next")
	jwks := newProvider(t, old.jwk())
	v, token := start(t, configOf(jwks.issuer())), old.sign(appClaims(nil))
	accepted(t, v, token)
	require.Equal(t, "token_key_unknown", outcome(t, v, ecKey("junk").sign(appClaims(nil))))

	jwks.publish(old.jwk(), next.jwk())
	accepted(t, v, next.sign(appClaims(nil)))
	_, cached := v.cache.get(v.cache.digest(token))
	require.True(t, cached, "a key that stays keeps its cached tokens")
}

func TestACachedTokenStopsWhenItsKeyGoes(t *testing.T) {
	key := ecKey("k")
	for code, after := range map[string][]object{
		"token_key_unknown":             {rsaKey.jwk()},
		"token_signature":               {ecKey("k").jwk()},
		"identity_provider_unavailable": {},
	} {
		jwks, p := newProvider(t, key.jwk()), onDemand
		p.refresh = 10 * time.Millisecond
		v, token := startPaced(t, configOf(jwks.issuer()), p, quiet), key.sign(appClaims(nil))
		accepted(t, v, token)
		jwks.publish(after...)
		eventually(t, func() bool { return outcome(t, v, token) == code })
	}
}

func TestAKeyReplacedUnderTheSameIDIsPickedUp(t *testing.T) {
	jwks, next := newProvider(t, ecKey("k").jwk()), ecKey("k")
	v, token := start(t, configOf(jwks.issuer())), next.sign(appClaims(nil))
	jwks.publish(next.jwk())
	eventually(t, func() bool { return outcome(t, v, token) == "" })
}

func TestJunkKeyIDsNeitherBlockRotationNorFloodTheProvider(t *testing.T) {
	jwks, p := newProvider(t, rsaKey.jwk()), onDemand
	p.gap = 50 * time.Millisecond
	began := time.Now()
	v := startPaced(t, configOf(jwks.issuer()), p, quiet)

	flooding, stop := context.WithCancel(t.Context())
	var flood sync.WaitGroup
	for i := range maxWaiters + 2 {
		junk := ecKey(fmt.Sprint("junk", i)).sign(appClaims(nil))
		flood.Go(func() {
			for flooding.Err() == nil {
				if code := outcome(t, v, junk); code != "token_key_unknown" && code != "identity_keys_pending" {
					t.Errorf("a junk key id gave %q", code)
				}
			}
		})
	}
	defer flood.Wait()
	defer stop()
	eventually(t, func() bool { return jwks.fetches.Load() > 2 })
	next := ecKey("next")
	jwks.publish(rsaKey.jwk(), next.jwk())
	token := next.sign(appClaims(nil))
	eventually(t, func() bool { return outcome(t, v, token) == "" })
	require.LessOrEqual(t, jwks.fetches.Load(), 1+int64(time.Since(began)/p.gap))
}

func TestOnlyAFewRequestsWaitForKeys(t *testing.T) {
	jwks, p := newProvider(t, rsaKey.jwk()), onDemand
	p.gap, p.patience = time.Hour, time.Hour
	v, junk := startPaced(t, configOf(jwks.issuer()), p, quiet), ecKey("junk").sign(appClaims(nil))
	ctx, cancel := context.WithCancel(t.Context())
	results := make(chan error)
	for range maxWaiters {
		go func() {
			_, err := v.Verify(ctx, junk, epoch)
			results <- err
		}()
	}
	eventually(t, func() bool { return len(v.byName["app"].published.waiters) == maxWaiters })
	require.Equal(t, "identity_keys_pending", outcome(t, v, junk))
	accepted(t, v, rsaKey.sign(appClaims(nil)))
	cancel()
	for range maxWaiters {
		requireFault(t, <-results, fault.Unavailable, "identity_keys_pending")
	}
	require.EqualValues(t, 1, jwks.fetches.Load())
}

func TestKeysThatMustNotSignAreSkipped(t *testing.T) {
	weak := testKey{"weak", rsaKey.method, must(rsa.GenerateKey(rand.Reader, 1024))}
	jwks := newProvider(t,
		with(rsaKey.jwk(), object{"kid": "enc", "use": "enc", "alg": nil}),
		with(rsaKey.jwk(), object{"kid": "oaep", "use": nil, "alg": "RSA-OAEP"}),
		with(rsaKey.jwk(), object{"kid": "wrap", "key_ops": []string{"wrapKey"}}),
		with(rsaKey.jwk(), object{"kid": "broken", "n": "!"}),
		object{"kid": "shared", "kty": "oct", "k": "c2VjcmV0"}, object{"kid": 7}, weak.jwk(),
		with(rsaKey.jwk(), object{"x5c": []string{"not a certificate"}}),
	)
	keys := must(fetchKeys(t.Context(), newKeyClient(time.Minute), jwks.url))
	require.Len(t, keys, 1)
	require.Equal(t, "rsa", keys[0].jwk.ID)
}

func TestOneIssuersKeyDoesNotSignForAnother(t *testing.T) {
	key := ecKey("k")
	other := newProvider(t, key.jwk()).issuer()
	other.Name, other.Issuer = "other", "https://other.example.com"
	v := start(t, configOf(newProvider(t, ecKey("k").jwk()).issuer(), other))
	accepted(t, v, key.sign(appClaims(object{"iss": other.Issuer})))
	require.Equal(t, "token_signature", outcome(t, v, key.sign(appClaims(nil))))
}
