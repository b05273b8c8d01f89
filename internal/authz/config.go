package authz

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"nearby/internal/privacy"
)

// Config says whose tokens are accepted.
type Config struct {
	Issuers []IssuerConfig `yaml:"issuers"`
	// Local turns the local issuer on or off. Unset, it is on only when there
	// are no Issuers.
	Local *bool `yaml:"local" env:"LOCAL_ISSUER"`
	// LocalSecret is the local issuer's HS256 key. It may be empty until New,
	// so that it can be generated after validation.
	LocalSecret string `yaml:"-" json:"-" env:"JWT_SECRET"`
	// LocalActsFor is the local issuer's IssuerConfig.ActsFor.
	LocalActsFor []string `yaml:"local_acts_for"`
	// CacheTokens is the most verified tokens to remember.
	CacheTokens int `yaml:"cache_tokens" env:"CACHE_TOKENS"`
}

// IssuerConfig describes one identity provider.
type IssuerConfig struct {
	// Name is part of every id and cloak of the issuer's people, so it must
	// never change.
	Name string `yaml:"name"`
	// Issuer is the exact value of the iss claim.
	Issuer    string   `yaml:"issuer"`
	Audiences []string `yaml:"audiences"`
	// AudienceClaim is aud (the default), azp or client_id.
	AudienceClaim string `yaml:"audience_claim"`
	// Exactly one of JWKSURL and SecretEnv is set. SecretEnv names the
	// environment variable that holds an HMAC key.
	JWKSURL    string   `yaml:"jwks_url"`
	SecretEnv  string   `yaml:"secret_env"`
	Algorithms []string `yaml:"algorithms"`
	// Require maps claim paths to a value that each must hold.
	Require map[string]string `yaml:"require"`
	Roles   []RoleMapping     `yaml:"roles"`
	// Pool holds all of the issuer's people, and PoolClaim divides them further.
	Pool      string `yaml:"pool"`
	PoolClaim string `yaml:"pool_claim"`
	// ActsFor names the issuers whose people this issuer's service tokens may
	// act for: by default, its own. The first is meant when a request names none.
	ActsFor []string `yaml:"acts_for"`
}

// RoleMapping grants a role to tokens whose claim holds any of the values.
type RoleMapping struct {
	Role   string   `yaml:"role"`
	Claim  string   `yaml:"claim"`
	Values []string `yaml:"values"`
}

const (
	minCacheTokens = 1_000
	maxCacheTokens = 10_000_000
)

var (
	issuerName       = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,31}$`)
	secretAlgorithms = []string{"HS256", "HS384", "HS512"}
	publicAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
)

// DefaultConfig accepts only the local issuer's tokens.
func DefaultConfig() Config { return Config{CacheTokens: 100_000} }

// LocalEnabled reports whether the local issuer's tokens are accepted.
func (c Config) LocalEnabled() bool {
	if c.Local != nil {
		return *c.Local
	}
	return len(c.Issuers) == 0
}

// problems collects what is wrong with the settings under one prefix.
type problems struct {
	prefix string
	errs   []error
}

func (p *problems) unless(ok bool, format string, args ...any) {
	if !ok {
		p.errs = append(p.errs, errors.New(p.prefix+fmt.Sprintf(format, args...)))
	}
}

// Validate reports every problem with the settings.
func (c Config) Validate() error {
	var p problems
	p.unless(c.CacheTokens >= minCacheTokens && c.CacheTokens <= maxCacheTokens, "cache_tokens must be from %d to %d", minCacheTokens, maxCacheTokens)
	p.unless(c.LocalEnabled() || len(c.Issuers) > 0, "local is off and issuers is empty, so no token would be accepted")
	p.unless(c.LocalEnabled() || len(c.LocalActsFor) == 0, "local_acts_for is set, but the local issuer is off; set local to true")
	p.unless(c.LocalSecret == "" || len(c.LocalSecret) >= privacy.MinSecretLength, "%v", errShortSecret)

	known := map[string]bool{LocalIssuer: c.LocalEnabled()}
	for _, is := range c.Issuers {
		known[is.Name] = true
	}
	for _, name := range c.LocalActsFor {
		p.unless(known[name], "local_acts_for names %q, which is not an issuer in use", name)
	}
	names, urls := map[string]bool{LocalIssuer: true}, map[string]bool{localClaim: true}
	for i, is := range c.Issuers {
		p.prefix = fmt.Sprintf("issuers[%d].", i)
		p.unless(!names[is.Name], "name %q is taken", is.Name)
		p.unless(!urls[is.Issuer], "issuer %q is taken; list all its audiences in one entry", is.Issuer)
		names[is.Name], urls[is.Issuer] = true, true
		for _, name := range is.ActsFor {
			p.unless(known[name], "acts_for names %q, which is not an issuer in use", name)
		}
		is.validateTrust(&p)
		is.validateClaims(&p)
	}
	return errors.Join(p.errs...)
}

func (c IssuerConfig) validateTrust(p *problems) {
	p.unless(issuerName.MatchString(c.Name), "name must be 1 to 32 lower-case letters, digits, dots, hyphens and underscores, starting with a letter or digit")
	p.unless(c.Issuer != "", "issuer must be the value of the tokens' iss claim")
	p.unless(len(c.Audiences) > 0 && !slices.Contains(c.Audiences, ""), "audiences must list at least one value, and no empty one")
	p.unless(slices.Contains([]string{"", "aud", "azp", "client_id"}, c.AudienceClaim), "audience_claim must be aud, azp or client_id")
	p.unless((c.JWKSURL == "") != (c.SecretEnv == ""), "jwks_url or secret_env must be set, but not both")
	p.unless(c.JWKSURL == "" || trustedURL(c.JWKSURL), "jwks_url must be an https address, or http on loopback")

	allowed, source := publicAlgorithms, "jwks_url"
	if c.SecretEnv != "" {
		allowed, source = secretAlgorithms, "secret_env"
		// The name is not quoted, in case the secret itself was put there.
		p.unless(len(os.Getenv(c.SecretEnv)) >= privacy.MinSecretLength, "secret_env must name an environment variable that holds at least %d characters", privacy.MinSecretLength)
	}
	p.unless(len(c.Algorithms) > 0, "algorithms must list what the provider signs with, such as %s", allowed[0])
	for _, alg := range c.Algorithms {
		p.unless(slices.Contains(allowed, alg), "algorithms has %q; with %s, choose from %s", alg, source, strings.Join(allowed, ", "))
	}
}

func (c IssuerConfig) validateClaims(p *problems) {
	checkPath := func(setting, path string) {
		p.unless(path != "", "%s needs the path of a claim", setting)
		p.unless(!userWritable(path), "%s uses %q, which people can write for themselves; use a claim that only your backend or provider sets", setting, path)
	}
	for _, path := range slices.Sorted(maps.Keys(c.Require)) {
		checkPath("require", path)
		p.unless(c.Require[path] != "", "require has no value for %q", path)
	}
	for i, m := range c.Roles {
		_, err := ParseRoles(m.Role)
		p.unless(err == nil, "roles[%d].role: %v", i, err)
		checkPath(fmt.Sprintf("roles[%d].claim", i), m.Claim)
		p.unless(len(m.Values) > 0 && !slices.Contains(m.Values, ""), "roles[%d].values must list at least one value, and no empty one", i)
	}
	if c.PoolClaim != "" {
		checkPath("pool_claim", c.PoolClaim)
	}
	p.unless(c.Pool == "" || validText(c.Pool, maxPoolBytes), "pool must be "+textRule, maxPoolBytes)
}

// trustedURL reports whether keys from an address cannot be swapped on the way.
func trustedURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}
