package authz

import (
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"nearby/internal/person"
)

func TestIssuedTokensHaveTheDocumentedClaims(t *testing.T) {
	v := start(t, configOf())
	for grant, want := range map[Grant]object{
		{Subject: "ana", Lifetime: time.Hour}:                                      {},
		{Subject: "ana", Lifetime: time.Hour, Roles: Safety | Admin, Pool: "teen"}: {"roles": []any{"safety", "admin"}, "pool": "teen"},
	} {
		token := must(Issue(secret, grant, epoch))
		got := jwt.MapClaims{}
		_, err := jwt.NewParser(jwt.WithoutClaimsValidation(), jwt.WithValidMethods([]string{"HS256"})).
			ParseWithClaims(token, got, func(*jwt.Token) (any, error) { return []byte(secret), nil })
		require.NoError(t, err)
		require.Equal(t, with(object{"iss": "nearby", "aud": "nearby", "sub": "ana", "exp": float64(epoch.Unix() + 3600)}, want), object(got))

		c := accepted(t, v, token)
		require.NoError(t, c.RequirePerson())
		require.Equal(t, testKeys.PersonID(person.Identity{Issuer: "local", Subject: "ana"}), c.ID)
		require.Equal(t, grant, Grant{c.Identity.Subject, c.Roles, c.Pool, c.Expires.Sub(epoch)})
	}
}

func TestIssueRefusesWhatWouldNotVerify(t *testing.T) {
	for want, g := range map[string]Grant{
		"subject":  {Lifetime: time.Hour},
		"pool":     {Subject: "ana", Pool: person.Pool(strings.Repeat("p", 129)), Lifetime: time.Hour},
		"lifetime": {Subject: "ana"},
	} {
		_, err := Issue(secret, g, epoch)
		require.ErrorContains(t, err, want)
	}
	_, err := Issue("", Grant{Subject: "ana", Lifetime: time.Hour}, epoch)
	require.ErrorContains(t, err, "NEARBY_JWT_SECRET")
}

func TestLocalIssuerIsOffBesideAProviderUnlessAskedFor(t *testing.T) {
	cfg, token := configOf(newProvider(t, rsaKey.jwk()).issuer()), localKey.sign(localClaims(nil))
	v := start(t, cfg)
	require.Equal(t, "token_issuer", outcome(t, v, token))
	require.Equal(t, []string{"app"}, v.Issuers())

	cfg.Local = new(true)
	v = start(t, cfg)
	require.Equal(t, []string{"app", "local"}, v.Issuers())
	require.NotEqual(t, accepted(t, v, token).ID, accepted(t, v, rsaKey.sign(appClaims(nil))).ID, "equal subjects from two issuers")
}

func TestLocalIssuerNeedsItsSecret(t *testing.T) {
	_, err := New(t.Context(), DefaultConfig(), testKeys, time.Now, quiet)
	require.ErrorContains(t, err, "NEARBY_JWT_SECRET")
}
