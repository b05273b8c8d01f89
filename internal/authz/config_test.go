package authz

import (
	"encoding/json"
	"testing"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func validIssuer() IssuerConfig { return (&provider{url: appURL + "jwks"}).issuer() }

func TestValidateNamesTheSetting(t *testing.T) {
	t.Setenv("GOOD_KEY", secret)
	t.Setenv("EMPTY_KEY", "")
	hmac := func(variable string, algorithms ...string) func(*IssuerConfig) {
		return func(c *IssuerConfig) { c.JWKSURL, c.SecretEnv, c.Algorithms = "", variable, algorithms }
	}
	roleFrom := func(claim string) func(*IssuerConfig) {
		return func(c *IssuerConfig) { c.Roles = []RoleMapping{{"admin", claim, []string{"x"}}} }
	}
	require.NoError(t, DefaultConfig().Validate())
	require.NoError(t, configOf(validIssuer()).Validate())
	for setting, changes := range map[string][]func(*IssuerConfig){
		"name":           {func(c *IssuerConfig) { c.Name = "" }, func(c *IssuerConfig) { c.Name = "a\x00" }, func(c *IssuerConfig) { c.Name = "a:b" }, func(c *IssuerConfig) { c.Name = "local" }},
		"issuer":         {func(c *IssuerConfig) { c.Issuer = "" }, func(c *IssuerConfig) { c.Issuer = "nearby" }},
		"audiences":      {func(c *IssuerConfig) { c.Audiences = nil }, func(c *IssuerConfig) { c.Audiences = []string{""} }},
		"audience_claim": {func(c *IssuerConfig) { c.AudienceClaim = "sub" }},
		"jwks_url":       {func(c *IssuerConfig) { c.JWKSURL = "" }, func(c *IssuerConfig) { c.SecretEnv = "GOOD_KEY" }, func(c *IssuerConfig) { c.JWKSURL = "http://example.com" }},
		"secret_env":     {hmac("EMPTY_KEY", "HS256"), hmac(secret, "HS256")},
		"algorithms":     {hmac("GOOD_KEY"), hmac("GOOD_KEY", "RS256"), hmac("GOOD_KEY", "none"), func(c *IssuerConfig) { c.Algorithms = []string{"RS256", "HS256"} }},
		"require":        {func(c *IssuerConfig) { c.Require = map[string]string{"typ": ""} }, func(c *IssuerConfig) { c.Require = map[string]string{"user_metadata.ok": "true"} }},
		"roles[0].claim": {roleFrom(""), roleFrom("user_metadata.role"), roleFrom("https://example.com/user_metadata.role"), roleFrom("custom:role"), roleFrom("nickname")},
		"roles[0].role":  {func(c *IssuerConfig) { c.Roles = []RoleMapping{{"root", "roles", []string{"x"}}} }},
		"roles[0].value": {func(c *IssuerConfig) { c.Roles = []RoleMapping{{"admin", "roles", nil}} }},
		"pool_claim":     {func(c *IssuerConfig) { c.PoolClaim = "address.country" }},
		"pool must":      {func(c *IssuerConfig) { c.Pool = "a\n" }},
		"acts_for":       {func(c *IssuerConfig) { c.ActsFor = []string{"local"} }},
	} {
		for i, change := range changes {
			is := validIssuer()
			change(&is)
			err := configOf(is).Validate()
			require.ErrorContains(t, err, "issuers[0]."+setting, "change %d", i)
			require.NotContains(t, err.Error(), secret)
		}
	}
}

func TestValidateReportsEverythingAtOnce(t *testing.T) {
	err := Config{Issuers: []IssuerConfig{validIssuer(), validIssuer()}, LocalSecret: "short", LocalActsFor: []string{"nobody"}}.Validate()
	for _, want := range []string{"cache_tokens", "NEARBY_JWT_SECRET", "local issuer is off", `names "nobody"`, "issuers[1].name", "issuers[1].issuer"} {
		require.ErrorContains(t, err, want)
	}
	require.ErrorContains(t, Config{Local: new(false)}.Validate(), "no token would be accepted")
}

func TestOnlyTLSAndLoopbackAreTrusted(t *testing.T) {
	for address, want := range map[string]bool{
		"https://example.com/k": true, "http://localhost:8080/k": true, "http://127.0.0.1/k": true, "http://[::1]:1/k": true,
		"http://localhost.example.com/k": false, "http://localhost@example.com/k": false, "https:///k": false, "example.com/k": false,
	} {
		require.Equal(t, want, trustedURL(address), address)
	}
}

func TestTheSecretComesFromTheEnvironmentAndIsNeverMarshalled(t *testing.T) {
	cfg := DefaultConfig()
	cfg.Issuers = []IssuerConfig{validIssuer()}
	require.NoError(t, env.ParseWithOptions(&cfg, env.Options{Prefix: "NEARBY_", Environment: map[string]string{"NEARBY_JWT_SECRET": secret}}))
	require.Equal(t, configOf(validIssuer()), cfg)
	require.NotContains(t, string(must(yaml.Marshal(cfg)))+string(must(json.Marshal(cfg))), secret)
}
