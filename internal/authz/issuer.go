package authz

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"nearby/internal/person"
)

// issuer applies one valid IssuerConfig, with its defaults filled in.
type issuer struct {
	IssuerConfig
	poolOptional bool
	// Exactly one of secret and published is set.
	secret    *signingKey
	published *keySet
}

func newIssuer(cfg IssuerConfig, secret string) *issuer {
	cfg.AudienceClaim = cmp.Or(cfg.AudienceClaim, "aud")
	if len(cfg.ActsFor) == 0 {
		cfg.ActsFor = []string{cfg.Name}
	}
	is := &issuer{IssuerConfig: cfg}
	if secret != "" {
		is.secret = &signingKey{issuer: is, material: []byte(secret)}
	}
	return is
}

// key returns the key that must have signed a token with this header.
func (is *issuer) key(ctx context.Context, kid, alg string) (*signingKey, error) {
	switch {
	case !slices.Contains(is.Algorithms, alg):
		return nil, errAlgorithm
	case is.secret != nil:
		return is.secret, nil
	}
	return is.published.key(ctx, kid, alg)
}

// admit checks that a correctly signed token is meant for this server.
func (is *issuer) admit(c claims) error {
	if !c.holds(is.AudienceClaim, is.Audiences...) {
		return refusal("token_audience", "the token's %s claim holds none of the audiences configured for its issuer", is.AudienceClaim)
	}
	for path, want := range is.Require {
		if !c.holds(path, want) {
			return refusal("token_claim", "the token's %s claim does not have the value that is required for its issuer", path)
		}
	}
	return nil
}

func (is *issuer) roles(c claims) Roles {
	var roles Roles
	for _, m := range is.Roles {
		if c.holds(m.Claim, m.Values...) {
			role, _ := ParseRoles(m.Role) // Validate checked the name.
			roles |= role
		}
	}
	return roles
}

// claimedPool returns a token's pool, or false if it should name one and does not.
func (is *issuer) claimedPool(c claims) (person.Pool, bool) {
	if is.PoolClaim == "" || is.poolOptional && c.at(is.PoolClaim) == nil {
		return is.pool(""), true
	}
	values := c.values(is.PoolClaim)
	if len(values) != 1 || !validText(values[0], maxPoolBytes) {
		return "", false
	}
	return is.pool(values[0]), true
}

// statedPool returns the pool of a person whose claim a backend vouches for.
func (is *issuer) statedPool(value string) (person.Pool, error) {
	switch {
	case value == "" && is.PoolClaim != "" && !is.poolOptional:
		return "", errPoolHeader
	case value != "" && is.PoolClaim == "":
		return "", errPoolUnexpected
	case value != "" && !validText(value, maxPoolBytes):
		return "", errBadPool
	}
	return is.pool(value), nil
}

var poolEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// pool joins the fixed pool and a claim's value with a slash. Both are escaped,
// so that no single value can pose as a pair.
func (is *issuer) pool(value string) person.Pool {
	fixed, claimed := poolEscaper.Replace(is.Pool), poolEscaper.Replace(value)
	if fixed != "" && claimed != "" {
		return person.Pool(fixed + "/" + claimed)
	}
	return person.Pool(fixed + claimed)
}
