//go:build linux

package main

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"nearby/internal/authz"
)

// issuer signs people's tokens.
type issuer struct {
	name  string
	token func(subject string) string
	// settings is the YAML with which a node accepts them.
	settings string
}

var hs256 = issuer{name: authz.LocalIssuer, token: func(subject string) string { return localToken(subject, 0) }}

func localToken(subject string, roles authz.Roles) string {
	return must(authz.Issue(secret, authz.Grant{Subject: subject, Roles: roles, Lifetime: 24 * time.Hour}, time.Now()))
}

func staffToken(roles authz.Roles) string { return localToken("staff", roles) }

// rs256 starts a provider whose tokens are about as long as a real one's.
func (b *bench) rs256() issuer {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"one","use":"sig","alg":"RS256","e":"AQAB","n":%q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	}))
	b.later(provider.Close)
	return issuer{
		name: "provider",
		token: func(subject string) string {
			token := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
				"iss": provider.URL, "aud": "app", "sub": subject, "iat": time.Now().Unix(), "exp": time.Now().Add(24 * time.Hour).Unix(),
				"azp": rand.Text(), "scope": "openid profile email offline_access",
			})
			token.Header["kid"] = "one"
			return must(token.SignedString(key))
		},
		settings: fmt.Sprintf("auth:\n  local: true\n  local_acts_for: [provider]\n  issuers:\n"+
			"    - {name: provider, issuer: %q, jwks_url: %[1]q, audiences: [app], algorithms: [RS256]}\n", provider.URL),
	}
}

func (by issuer) tokensOf(people []int) []string {
	tokens := make([]string, len(people))
	var wg sync.WaitGroup
	for half := range 2 {
		wg.Go(func() {
			for i := half; i < len(people); i += 2 {
				tokens[i] = by.token(subject(people[i]))
			}
		})
	}
	wg.Wait()
	return tokens
}
