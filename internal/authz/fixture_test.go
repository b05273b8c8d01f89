package authz

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/privacy"
)

const (
	secret = "a test secret of more than 32 characters"
	appURL = "https://app.example.com/"
)

type object = map[string]any

var (
	epoch    = time.Unix(1_800_000_000, 0)
	testKeys = must(privacy.NewKeys(secret))
	quiet    = slog.New(slog.DiscardHandler)
	// onDemand fetches quickly, but only when a token or a failure asks for it.
	onDemand = pace{gap: 5 * time.Millisecond, refresh: time.Hour, patience: 10 * time.Second, timeout: 10 * time.Second}

	rsaKey   = testKey{"rsa", jwt.SigningMethodRS256, must(rsa.GenerateKey(rand.Reader, 2048))}
	localKey = testKey{"", jwt.SigningMethodHS256, []byte(secret)}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// with returns base with changes. A nil removes a member.
func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	maps.DeleteFunc(merged, func(_ string, v any) bool { return v == nil })
	return merged
}

type testKey struct {
	kid     string
	method  jwt.SigningMethod
	private any
}

func ecKey(kid string) testKey {
	return testKey{kid, jwt.SigningMethodES256, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
}

func (k testKey) sign(c object) string {
	token := jwt.NewWithClaims(k.method, jwt.MapClaims(c))
	if k.kid != "" {
		token.Header["kid"] = k.kid
	}
	return must(token.SignedString(k.private))
}

func (k testKey) jwk() object {
	text := base64.RawURLEncoding.EncodeToString
	base := object{"kid": k.kid, "alg": k.method.Alg(), "use": "sig"}
	switch public := k.private.(crypto.Signer).Public().(type) {
	case *rsa.PublicKey:
		return with(base, object{"kty": "RSA", "n": text(public.N.Bytes()), "e": "AQAB"})
	case *ecdsa.PublicKey:
		point := must(public.Bytes())
		return with(base, object{"kty": "EC", "crv": "P-256", "x": text(point[1:33]), "y": text(point[33:])})
	default:
		return with(base, object{"kty": "OKP", "crv": "Ed25519", "x": text(public.(ed25519.PublicKey))})
	}
}

// provider is a JWKS server on loopback.
type provider struct {
	url     string
	fetches atomic.Int64
	mu      sync.Mutex
	handler http.HandlerFunc
}

func newProvider(t testing.TB, keys ...object) *provider {
	p := &provider{}
	p.publish(keys...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		p.mu.Lock()
		handler := p.handler
		p.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) handle(handler http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handler = handler
}

func (p *provider) answer(status int, body string) {
	p.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	})
}

func (p *provider) publish(keys ...object) {
	p.answer(http.StatusOK, string(must(json.Marshal(object{"keys": append([]object{}, keys...)}))))
}

func (p *provider) issuer() IssuerConfig {
	return IssuerConfig{Name: "app", Issuer: appURL, Audiences: []string{"api"}, JWKSURL: p.url, Algorithms: []string{"RS256", "ES256", "EdDSA"}}
}

func appClaims(changes object) object {
	return with(object{"iss": appURL, "aud": "api", "sub": "ana", "exp": epoch.Unix() + 3600}, changes)
}

func localClaims(changes object) object {
	return with(appClaims(object{"iss": "nearby", "aud": "nearby"}), changes)
}

func configOf(issuers ...IssuerConfig) Config {
	cfg := DefaultConfig()
	cfg.Issuers, cfg.LocalSecret = issuers, secret
	return cfg
}

func start(t testing.TB, cfg Config) *Verifier { return startPaced(t, cfg, onDemand, quiet) }

func startPaced(t testing.TB, cfg Config, p pace, log *slog.Logger) *Verifier {
	t.Helper()
	v, err := newVerifier(t.Context(), cfg, testKeys, func() time.Time { return epoch }, log, p)
	require.NoError(t, err)
	return v
}

func accepted(t testing.TB, v *Verifier, token string) Caller {
	t.Helper()
	c, err := v.Verify(t.Context(), token, epoch)
	require.NoError(t, err)
	return c
}

// outcome returns the code that a token is refused with, or "".
func outcome(t testing.TB, v *Verifier, token string) string {
	_, err := v.Verify(t.Context(), token, epoch)
	return codeOf(err)
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func requireFault(t testing.TB, err error, kind fault.Kind, code string) {
	t.Helper()
	require.Equal(t, code, codeOf(err))
	require.Equal(t, kind, fault.From(err).Kind)
}

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 10*time.Second, time.Millisecond)
}
