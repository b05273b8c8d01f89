package authz

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"nearby/internal/person"
)

var placeholders = strings.NewReplacer(
	"<your-domain>", "app.example.com", "<api-identifier>", "api", "<your-namespace>", "claims.example.com",
	"<project-id>", "demo-1", "<project-ref>", "ref", "<your-host>", "sso.example.com", "<realm>", "main",
	"<client-id>", "mobile", "<region>", "eu-west-1", "<user-pool-id>", "eu-west-1_abc",
	"<project-number>", "1", "<service-id>", "2", "<admin-email>", "ops@example.com",
)

func guide() string { return string(must(os.ReadFile("../../docs/identity.md"))) }

// guideConfigs returns the guide's YAML snippets by the heading above each.
func guideConfigs(t *testing.T) map[string]Config {
	configs := map[string]Config{}
	for _, m := range regexp.MustCompile("(?m)^#+ (.+)\n[^#]*?```yaml\n([^`]+)```").FindAllStringSubmatch(guide(), -1) {
		root := struct{ Auth Config }{configOf()}
		decoder := yaml.NewDecoder(strings.NewReader(placeholders.Replace(m[2])))
		decoder.KnownFields(true)
		require.NoError(t, decoder.Decode(&root), m[1])
		require.NoError(t, root.Auth.Validate(), m[1])
		configs[m[1]] = root.Auth
	}
	require.Len(t, configs, strings.Count(guide(), "```yaml"))
	return configs
}

func TestGuideSnippetsVerifyEachProvidersTokens(t *testing.T) {
	t.Setenv("SUPABASE_JWT_SECRET", secret)
	const uuid = "0b9f6c1e-5a53-4c7e-9d0a-3f2b8e7a4c11"
	type variant struct {
		changes object
		roles   Roles
		code    string
	}
	ec := ecKey("ec")
	supabase := object{
		"iss": "https://ref.supabase.co/auth/v1", "sub": uuid, "aud": "authenticated", "role": "authenticated",
		"is_anonymous": false, "app_metadata": object{"provider": "email"}, "user_metadata": object{"roles": []string{"privacy"}},
	}
	providers := map[string]struct {
		key      testKey
		claims   object
		pool     person.Pool
		variants []variant
	}{
		"Auth0": {rsaKey, object{"iss": appURL, "sub": "auth0|64f1", "aud": []string{"api", appURL + "userinfo"}, "scope": "openid profile"}, "", []variant{
			{changes: object{"sub": "samlp|acme|ana@example.com", "aud": "api"}},
			{changes: object{"sub": "oauth2|siwe|eip155%3A1%3A0xab"}},
			{changes: object{"sub": "m2m@clients", "permissions": []string{"read", "nearby:service"}}, roles: Service},
			{changes: object{"https://claims.example.com/roles": []string{"moderator"}}, roles: Safety},
			{changes: object{"permissions": []string{"admin", "service"}, "roles": []string{"admin"}}},
			{changes: object{"iss": "https://app.example.com"}, code: "token_issuer"},
		}},
		"Firebase": {rsaKey, object{"iss": "https://securetoken.google.com/demo-1", "aud": "demo-1", "sub": strings.Repeat("u", 128), "firebase": object{"sign_in_provider": "password"}}, "", []variant{
			{changes: object{"admin": true}, roles: Admin},
			{changes: object{"admin": false}},
			{changes: object{"aud": "another-project"}, code: "token_audience"},
		}},
		"Supabase": {ec, supabase, "", []variant{
			{changes: object{"app_metadata": object{"roles": []string{"privacy"}}}, roles: Privacy},
			{changes: object{"is_anonymous": true}, code: "token_claim"},
		}},
		"Supabase with a legacy secret": {localKey, supabase, "", []variant{
			{changes: object{"iss": "supabase", "role": "anon", "sub": nil, "aud": nil}, code: "token_issuer"},
			{changes: object{"role": "anon", "sub": nil}, code: "token_subject"},
		}},
		"Keycloak": {rsaKey, object{"iss": "https://sso.example.com/realms/main", "sub": uuid, "aud": "account", "azp": "mobile", "typ": "Bearer", "realm_access": object{"roles": []string{"offline_access", "admin"}}}, "", []variant{
			{changes: object{"realm_access": object{"roles": []string{"nearby-admin"}}}, roles: Admin},
			{changes: object{"azp": "another-client"}, code: "token_audience"},
			{changes: object{"typ": "ID"}, code: "token_claim"},
			{changes: object{"sub": nil}, code: "token_subject"},
		}},
		"Cognito": {rsaKey, object{"iss": "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_abc", "sub": uuid, "client_id": "mobile", "token_use": "access"}, "", []variant{
			{changes: object{"cognito:groups": []string{"moderators"}}, roles: Safety},
			{changes: object{"scope": "openid nearby/service"}, roles: Service},
			{changes: object{"token_use": "id"}, code: "token_claim"},
			{changes: object{"token_use": "id", "client_id": nil, "aud": "mobile"}, code: "token_audience"},
		}},
		"An identity-aware proxy": {ec, object{"iss": "https://cloud.google.com/iap", "sub": "accounts.google.com:1", "aud": "/projects/1/global/backendServices/2", "email": "ana@example.com"}, "staff", []variant{
			{changes: object{"email": "ops@example.com"}, roles: Admin},
			{changes: object{"email": "ops@example.com", "email_verified": true}, roles: Admin},
			{changes: object{"email": "ops@example.com", "email_verified": false}},
		}},
		"Acting for a person": {rsaKey, appClaims(object{"app_metadata": object{"age_band": "adult"}}), "dating/adult", nil},
	}
	configs := guideConfigs(t)
	require.Len(t, configs, len(providers))
	encryption := with(rsaKey.jwk(), object{"kid": "enc", "use": "enc", "alg": "RSA-OAEP"})
	jwks := newProvider(t, encryption, rsaKey.jwk(), ec.jwk())
	for heading, p := range providers {
		t.Run(heading, func(t *testing.T) {
			cfg := configs[heading]
			if cfg.Issuers[0].JWKSURL != "" {
				cfg.Issuers[0].JWKSURL = jwks.url
			}
			v := start(t, cfg)
			for _, variant := range append(p.variants, variant{}) {
				claims := with(with(p.claims, object{"iat": epoch.Unix(), "exp": epoch.Unix() + 3600}), variant.changes)
				c, err := v.Verify(t.Context(), p.key.sign(claims), epoch)
				require.Equal(t, variant.code, codeOf(err), variant.changes)
				if err == nil {
					require.Equal(t, person.Identity{Issuer: cfg.Issuers[0].Name, Subject: claims["sub"].(string)}, c.Identity)
					require.Equal(t, variant.roles, c.Roles, variant.changes)
					require.Equal(t, p.pool, c.Pool)
				}
			}
		})
	}
}
