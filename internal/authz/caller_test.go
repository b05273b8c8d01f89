package authz

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/person"
)

func TestRoles(t *testing.T) {
	for held, may := range map[Roles]Roles{0: 0, Service: Service, Privacy: Privacy, Safety: Safety, Admin: Admin | Privacy | Safety} {
		require.Equal(t, held, must(ParseRoles(held.Names()...)))
		for _, needed := range []Roles{0, Service, Privacy, Safety, Admin, Service | Admin} {
			if err := (Caller{Roles: held}).Require(needed); may&needed != 0 {
				require.NoError(t, err)
			} else {
				requireFault(t, err, fault.Forbidden, "missing_role")
			}
		}
	}
	require.ErrorContains(t, Caller{}.Require(Safety), "safety or admin")
	_, err := ParseRoles("admin", "root")
	require.ErrorContains(t, err, `"root" is not a role`)
}

func TestWhoIsAPerson(t *testing.T) {
	v := start(t, configOf())
	holding := func(roles ...string) Caller {
		return accepted(t, v, localKey.sign(localClaims(object{"roles": roles})))
	}
	require.NoError(t, holding().RequirePerson())
	require.NoError(t, holding("admin").RequirePerson())
	require.Error(t, Caller{}.RequirePerson())
	for _, c := range []Caller{holding("service"), holding("service", "admin")} {
		requireFault(t, c.RequirePerson(), fault.Forbidden, "subject_required")
		require.ErrorContains(t, c.RequirePerson(), "Nearby-Subject")
	}
}

func TestPools(t *testing.T) {
	key := ecKey("ec")
	jwks := newProvider(t, key.jwk())
	for _, test := range []struct {
		fixed string
		value any
		want  person.Pool
	}{
		{"", "adult", "adult"}, {"", true, "true"}, {"", 18, "18"}, {"", []string{"成人"}, "成人"},
		{"a", "b", "a/b"}, {"", "a/b", "a%2Fb"}, {"", "a%2Fb", "a%252Fb"}, {"a/b", "c", "a%2Fb/c"}, {"a", "b/c", "a/b%2Fc"},
		{"a", nil, ""}, {"", nil, ""}, {"", "", ""}, {"", []string{"x", "y"}, ""}, {"", object{"k": "v"}, ""}, {"", strings.Repeat("p", 129), ""},
	} {
		is := jwks.issuer()
		is.Pool, is.PoolClaim, is.Roles = test.fixed, "band", []RoleMapping{{"safety", "sub", []string{"ana"}}}
		v, token := start(t, configOf(is)), key.sign(appClaims(object{"band": test.value}))
		c := accepted(t, v, token)
		require.Equal(t, c, accepted(t, v, token), "from the cache")
		require.Equal(t, test.want, c.Pool)
		require.NoError(t, c.Require(Safety))
		if test.want == "" {
			requireFault(t, c.RequirePerson(), fault.Forbidden, "pool_required")
		} else {
			require.NoError(t, c.RequirePerson())
		}
	}
	unusable := accepted(t, start(t, configOf()), localKey.sign(localClaims(object{"pool": ""})))
	requireFault(t, unusable.RequirePerson(), fault.Forbidden, "pool_required")
}

func TestActingForPeople(t *testing.T) {
	jwks := newProvider(t, rsaKey.jwk())
	app, plain := jwks.issuer(), jwks.issuer()
	app.Pool, app.PoolClaim, app.Roles = "dating", "band", []RoleMapping{{"service", "scope", []string{"backend"}}}
	plain.Name, plain.Issuer = "plain", "https://plain.example.com"
	cfg := configOf(app, plain)
	cfg.Local, cfg.LocalActsFor = new(true), []string{"app", "plain"}
	v := start(t, cfg)

	const subject = "oauth2|a%3Ab@example.com"
	own := accepted(t, v, rsaKey.sign(appClaims(object{"sub": subject, "band": "adult"})))
	machine := accepted(t, v, rsaKey.sign(appClaims(object{"sub": "m2m", "scope": "backend"})))
	backend := accepted(t, v, localKey.sign(localClaims(object{"sub": "backend", "roles": []string{"service", "admin"}})))
	admin := accepted(t, v, localKey.sign(localClaims(object{"roles": []string{"admin"}})))

	t.Run("gives the person's own id and pool, and no roles", func(t *testing.T) {
		for actor, service := range map[string]Caller{"local:backend": backend, "app:m2m": machine} {
			c := must(v.ActFor(service, subject, "", "adult"))
			require.Equal(t, []any{own.ID, own.Identity, own.Pool, Roles(0), service.Expires}, []any{c.ID, c.Identity, c.Pool, c.Roles, c.Expires})
			require.True(t, c.Delegated())
			require.NoError(t, c.RequirePerson())
			require.Equal(t, actor, c.Actor())
			require.Equal(t, actor, service.Actor())
		}
		require.False(t, own.Delegated())
	})

	delegated := must(v.ActFor(machine, subject, "app", "adult"))
	t.Run("refusals", func(t *testing.T) {
		for _, test := range []struct {
			by                    Caller
			subject, issuer, pool string
			kind                  fault.Kind
			code                  string
		}{
			{Caller{}, "a", "app", "x", fault.Forbidden, "missing_role"},
			{own, "a", "app", "x", fault.Forbidden, "missing_role"},
			{admin, "a", "app", "x", fault.Forbidden, "missing_role"},
			{delegated, "a", "app", "x", fault.Forbidden, "missing_role"},
			{machine, "a", "plain", "", fault.Forbidden, "issuer_forbidden"},
			{backend, "a", "local", "", fault.Forbidden, "issuer_forbidden"},
			{backend, "a", appURL, "", fault.Invalid, "unknown_issuer"},
			{backend, "a", "app", "", fault.Forbidden, "pool_required"},
			{backend, "a", "app", "x\n", fault.Invalid, "invalid_pool"},
			{backend, "a", "plain", "x", fault.Invalid, "pool_unexpected"},
			{backend, "", "plain", "", fault.Invalid, "invalid_subject"},
			{backend, "\xff", "plain", "", fault.Invalid, "invalid_subject"},
			{backend, "a\tb", "plain", "", fault.Invalid, "invalid_subject"},
			{backend, strings.Repeat("s", 256), "plain", "", fault.Invalid, "invalid_subject"},
		} {
			c, err := v.ActFor(test.by, test.subject, test.issuer, person.Pool(test.pool))
			requireFault(t, err, test.kind, test.code)
			require.Zero(t, c)
		}
	})

	t.Run("who knows subjects", func(t *testing.T) {
		require.True(t, machine.Knows("app") && delegated.Knows("app") && backend.Knows("plain"))
		require.False(t, machine.Knows("plain") || delegated.Knows("plain") || backend.Knows("local"))
		require.False(t, own.Knows("app") || admin.Knows("app") || Caller{}.Knows(""))

		for _, by := range []Caller{machine, delegated, admin} {
			require.Equal(t, own.Identity, must(v.Identify(by, subject, "")))
		}
		require.Equal(t, "local", must(v.Identify(admin, "a", "local")).Issuer)
		_, err := v.Identify(delegated, "a", "plain")
		requireFault(t, err, fault.Forbidden, "issuer_forbidden")
		_, err = v.Identify(own, "a", "app")
		requireFault(t, err, fault.Forbidden, "missing_role")
	})
}

func TestIDsSurviveAChangeOfTheProvidersAddress(t *testing.T) {
	is := newProvider(t, rsaKey.jwk()).issuer()
	before := accepted(t, start(t, configOf(is)), rsaKey.sign(appClaims(nil)))
	is.Issuer = "https://login.example.com/"
	after := accepted(t, start(t, configOf(is)), rsaKey.sign(appClaims(object{"iss": is.Issuer})))
	require.Equal(t, before.ID, after.ID)
}
