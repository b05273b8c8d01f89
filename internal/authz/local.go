package authz

import (
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"nearby/internal/person"
	"nearby/internal/privacy"
)

// LocalIssuer is the name of the built-in issuer.
const LocalIssuer = "local"

// localClaim is both the iss and the aud of the local issuer's tokens.
const localClaim = "nearby"

var errShortSecret = fmt.Errorf("NEARBY_JWT_SECRET must be at least %d characters", privacy.MinSecretLength)

// Grant is what a local token says.
type Grant struct {
	Subject  string
	Roles    Roles
	Pool     person.Pool
	Lifetime time.Duration
}

// Issue signs a token of the local issuer.
func Issue(secret string, g Grant, now time.Time) (string, error) {
	switch {
	case len(secret) < privacy.MinSecretLength:
		return "", errShortSecret
	case !validText(g.Subject, maxSubjectBytes):
		return "", errBadSubject
	case g.Pool != "" && !validText(string(g.Pool), maxPoolBytes):
		return "", errBadPool
	case g.Lifetime < time.Second:
		return "", errors.New("a token's lifetime must be at least a second")
	}
	c := jwt.MapClaims{"iss": localClaim, "aud": localClaim, "sub": g.Subject, "exp": now.Add(g.Lifetime).Unix()}
	if g.Roles != 0 {
		c["roles"] = g.Roles.Names()
	}
	if g.Pool != "" {
		c["pool"] = g.Pool
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString([]byte(secret))
}

func newLocalIssuer(cfg Config) *issuer {
	local := IssuerConfig{
		Name: LocalIssuer, Issuer: localClaim, Audiences: []string{localClaim},
		Algorithms: []string{"HS256"}, PoolClaim: "pool", ActsFor: cfg.LocalActsFor,
	}
	for _, name := range roleNames {
		local.Roles = append(local.Roles, RoleMapping{Role: name, Claim: "roles", Values: []string{name}})
	}
	is := newIssuer(local, cfg.LocalSecret)
	is.poolOptional = true
	return is
}
