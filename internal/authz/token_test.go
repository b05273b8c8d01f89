package authz

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
)

func TestEachFailedCheckHasItsOwnCode(t *testing.T) {
	ec := ecKey("ec")
	is := newProvider(t, rsaKey.jwk(), ec.jwk()).issuer()
	is.Require = map[string]string{"token_use": "access"}
	cfg := configOf(is)
	cfg.Local = new(true)
	v := start(t, cfg)

	good := appClaims(object{"token_use": "access"})
	signed := func(changes object) string { return ec.sign(with(good, changes)) }
	accepted(t, v, signed(nil))
	critical := jwt.NewWithClaims(localKey.method, jwt.MapClaims(localClaims(nil)))
	critical.Header["crit"] = []string{"b64"}
	publicKey := must(x509.MarshalPKIXPublicKey(v.byName["app"].published.state.Load().keys[0].material))

	messages := map[string]bool{}
	for code, tokens := range map[string][]string{
		"token_missing": {""},
		"token_too_large": {
			signed(object{"pad": strings.Repeat("x", MaxTokenBytes)}),
			signed(object{"deep": json.RawMessage(strings.Repeat("[", 600) + strings.Repeat("]", 600))}),
		},
		"token_malformed": {"opaque-token", "a.b.c", signed(nil) + ".x", signed(nil) + "=", must(critical.SignedString(localKey.private))},
		"token_issuer":    {signed(object{"iss": nil}), signed(object{"iss": ""}), signed(object{"iss": 7}), signed(object{"iss": "app"})},
		"token_algorithm": {
			testKey{"rsa", jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType}.sign(good),
			testKey{"rsa", jwt.SigningMethodHS256, publicKey}.sign(good),
			testKey{"rsa", jwt.SigningMethodRS512, rsaKey.private}.sign(good),
			ecKey("rsa").sign(good),
			localKey.sign(good),
			rsaKey.sign(localClaims(nil)),
		},
		"token_key_unknown":    {ecKey("other").sign(good), testKey{"", ec.method, ec.private}.sign(good)},
		"token_signature":      {ecKey("ec").sign(good), testKey{"", localKey.method, []byte{}}.sign(localClaims(nil))},
		"token_subject":        {signed(object{"sub": nil}), signed(object{"sub": ""}), signed(object{"sub": 7}), signed(object{"sub": "a\x00b"}), signed(object{"sub": strings.Repeat("s", 256)})},
		"token_audience":       {signed(object{"aud": nil}), signed(object{"aud": []string{}}), signed(object{"aud": "other api"}), signed(object{"aud": "other", "azp": "api"})},
		"token_claim":          {signed(object{"token_use": nil}), signed(object{"token_use": "id"})},
		"token_expiry_missing": {signed(object{"exp": nil})},
		"token_time_invalid":   {signed(object{"exp": "soon"}), signed(object{"exp": epoch.UnixMilli()}), signed(object{"exp": 1e300}), signed(object{"nbf": -1}), signed(object{"iat": true})},
		"token_expired":        {signed(object{"exp": epoch.Unix()}), signed(object{"exp": 0})},
		"token_not_yet_valid":  {signed(object{"nbf": epoch.Unix() + 61}), signed(object{"iat": epoch.Unix() + 61})},
	} {
		require.Contains(t, guide(), "| `"+code+"` |")
		var first string
		for i, token := range tokens {
			c, err := v.Verify(t.Context(), token, epoch)
			require.Equal(t, code, codeOf(err), "token %d", i)
			require.Equal(t, fault.Unauthenticated, fault.From(err).Kind)
			require.Zero(t, c)
			if i == 0 {
				first = err.Error()
			}
			require.Equal(t, first, err.Error(), "the message must not depend on the token")
		}
		require.False(t, messages[first], code)
		messages[first] = true
	}
	require.Equal(t, 1, v.cache.size(), "refused tokens are not kept")
}

func TestTokensAtTheLimitsAreAccepted(t *testing.T) {
	key := testKey{"ed", jwt.SigningMethodEdDSA, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
	v := start(t, configOf(newProvider(t, with(key.jwk(), object{"alg": nil, "use": nil})).issuer()))
	subject := strings.Repeat("人", 85)
	key.kid = ""
	c := accepted(t, v, key.sign(appClaims(object{
		"sub": subject, "nbf": epoch.Unix() + 60, "iat": float64(epoch.Unix()) + 0.5, "exp": lastSecond, "pad": strings.Repeat("x", 11_000),
	})))
	require.Equal(t, subject, c.Identity.Subject)
	require.Equal(t, 9999, c.Expires.UTC().Year())
}

func TestASteppingClockGivesTheSameAnswersWithAndWithoutTheCache(t *testing.T) {
	token, warm := localKey.sign(localClaims(object{"iat": epoch.Unix()})), start(t, configOf())
	for _, step := range []struct {
		offset time.Duration
		code   string
	}{
		{0, ""}, {time.Hour - time.Nanosecond, ""}, {time.Hour, "token_expired"}, {0, ""},
		{-time.Minute, ""}, {-24 * time.Hour, "token_not_yet_valid"}, {24 * 365 * time.Hour, "token_expired"}, {0, ""},
	} {
		for _, v := range []*Verifier{warm, start(t, configOf())} {
			_, err := v.Verify(t.Context(), token, epoch.Add(step.offset))
			require.Equal(t, step.code, codeOf(err), step.offset)
		}
	}
}

func FuzzVerify(f *testing.F) {
	v, good := start(f, configOf()), localKey.sign(localClaims(nil))
	want := accepted(f, v, good)
	for _, seed := range []string{good, good[1:], "..", "bnVsbA.bnVsbA.", "eyJhbGciOiJIUzI1NiJ9.bnVsbA.AA"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		c, err := v.Verify(t.Context(), token, epoch)
		if err == nil {
			require.Equal(t, want, c)
			return
		}
		require.Equal(t, fault.Unauthenticated, fault.From(err).Kind)
	})
}
