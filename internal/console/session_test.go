package console_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/console"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

func TestASessionWorksOnEveryNodeUntilSignOut(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c := signedIn(t, s, authz.Safety)
		thief := c.twin()
		for range s.Nodes {
			assert.Equal(t, ok, thief.post("/audit/verify").status)
		}
		require.Equal(t, "/console/sign-in", c.post("/sign-out").location())
		for range s.Nodes {
			assert.False(t, thief.isIn())
		}
		assert.Contains(t, c.get("/sign-in").text(), "You have signed out")
	})
}

func TestASessionEnds(t *testing.T) {
	s := apptest.Start(t)
	brief, long := newClient(t, s), signedIn(t, s, authz.Admin)
	brief.signIn(s.With(authz.Grant{Subject: "brief", Roles: authz.Admin, Lifetime: time.Hour}).Token)
	s.Restart()
	s.Clock.Advance(time.Hour - time.Second)
	assert.True(t, brief.isIn())
	s.Clock.Advance(time.Second)
	assert.False(t, brief.isIn(), "with its token")
	assert.Contains(t, brief.get("/sign-in").text(), "Your session has ended")

	s.Clock.Advance(7*time.Hour - time.Second)
	assert.True(t, long.isIn())
	s.Clock.Advance(time.Second)
	assert.Equal(t, "/console/sign-in", long.post("/operations").location(), "after its lifetime")
	assert.Contains(t, long.get("/sign-in").text(), "nothing was done")

	last := signedIn(t, s, authz.Admin)
	s.RunJobs()
	require.NoError(t, s.Nodes[0].DB.View(t.Context(), func(r store.Reader) error {
		rows, err := store.Rows(r, "console_sessions", store.Range{})
		assert.Len(t, rows, 1, "ended sessions are deleted")
		return err
	}))
	s.Config.Auth.LocalSecret = config.NewSecret()
	s.Restart()
	assert.False(t, last.isIn(), "when its key goes")
}

func TestOneHolderHasFewSessions(t *testing.T) {
	s := apptest.Start(t)
	other := signedIn(t, s, authz.Safety)
	var all []*client
	for range 17 {
		s.Clock.Advance(time.Second)
		all = append(all, signedIn(t, s, authz.Admin))
	}
	assert.Equal(t, []bool{false, true, true}, []bool{all[0].isIn(), all[1].isIn(), other.isIn()})
}

func TestALargeTokenSignsInAndIsNeverKeptInTheClear(t *testing.T) {
	s := apptest.Start(t)
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"iss": "nearby", "aud": "nearby", "sub": "sam", "roles": []string{"privacy"},
		"exp": s.Clock.Now().Add(time.Hour).Unix(), "groups": strings.Repeat("g", 11_000),
	}).SignedString([]byte(s.Config.Auth.LocalSecret))
	require.NoError(t, err)
	c := newClient(t, s)
	c.get("/sign-in")
	before := c.twin()
	cookie, err := http.ParseSetCookie(c.post("/sign-in", "token", " Bearer "+token+"\r\n").header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, c.isIn())
	assert.False(t, before.isIn(), "a cookie from before sign-in gains nothing")

	s.Stop()
	file, err := os.ReadFile(s.Config.StorePath())
	require.NoError(t, err)
	for _, secret := range []string{token[len(token)-40:], cookie.Value} {
		assert.False(t, strings.Contains(string(file)+s.Log(), secret))
	}
}

func TestOnlyStaffSignIn(t *testing.T) {
	s := apptest.Start(t)
	for token, cause := range map[string]string{
		s.Person("ann").Token:           "is for staff",
		s.Role(authz.Service).Token:     "is for staff",
		s.Role(authz.Admin).Token + "x": "token",
		"not a token":                   "not a well-formed signed JWT",
		" \t":                           "is empty",
	} {
		c := newClient(t, s)
		r := c.signIn(token)
		assert.Equal(t, 4, r.status/100)
		assert.Regexp(t, `role="alert"[^<]*`+cause, r.body)
		assert.NotContains(t, r.body, token)
		assert.False(t, c.isIn())
	}
}

func TestSignInReturnsOnlyToTheConsole(t *testing.T) {
	s := apptest.Start(t)
	assert.Equal(t, "/console/sign-in", newClient(t, s).get("/").location())
	assert.Equal(t, "/console/sign-in?next=%2Fconsole%2Fcases%3Fstatus%3Dopen", newClient(t, s).get("/cases?status=open").location())
	for next, want := range map[string]string{
		"/console/cases?status=open":    "/console/cases?status=open",
		"https://example.com/console/":  "/console/",
		"//example.com":                 "/console/",
		"/console/../docs/":             "/console/",
		"/console/%2e%2e//example.com":  "/console/",
		`/console/..\..\/example.com`:   "/console/..%5C..%5C/example.com",
		"/console/x\r\nSet-Cookie: a=b": "/console/",
	} {
		c := newClient(t, s)
		c.get("/sign-in")
		assert.Equal(t, want, c.post("/sign-in", "token", s.Role(authz.Admin).Token, "next", next).location(), next)
	}
}

func TestCookiesAreSecureExceptOnPlainLoopback(t *testing.T) {
	strict, lax := apptest.Start(t), apptest.Start(t, func(c *config.Config) { c.Console.AllowPlainHTTP = true })
	for _, test := range []struct {
		server       *apptest.Server
		header, says string
		secure       bool
	}{
		{strict, "Host", "localhost:8080", false},
		{strict, "Host", "[::1]:8080", false},
		{strict, "Host", "console.example.com", true},
		{strict, "Host", "localhost.example.com", true},
		{strict, "X-Forwarded-For", "192.0.2.1", true},
		{strict, "X-Forwarded-Proto", "https", true},
		{strict, "Origin", "https://console.example.com", true},
		{lax, "Host", "console.example.com", false},
		{lax, "X-Forwarded-Proto", "https", true},
	} {
		c := newClient(t, test.server)
		c.header.Set(test.header, test.says)
		cookie, err := http.ParseSetCookie(c.get("/sign-in").header.Get("Set-Cookie"))
		require.NoError(t, err)
		assert.Equal(t, test.secure, cookie.Secure, test.says)
		assert.True(t, cookie.HttpOnly && cookie.SameSite == http.SameSiteLaxMode && cookie.Path == "/console/")
	}
}

func TestFormsFromElsewhereAreRefused(t *testing.T) {
	s := apptest.Start(t)
	c := signedIn(t, s, authz.Admin)
	assert.Equal(t, http.StatusForbidden, c.post("/operations", "csrf", signedIn(t, s, authz.Admin).csrf).status, "another session's form")
	assert.Equal(t, http.StatusForbidden, c.send(http.MethodPost, "/operations?csrf="+c.csrf, "").status)
	for name, value := range map[string]string{"Origin": "https://example.com", "Sec-Fetch-Site": "same-site"} {
		c.header = http.Header{name: {value}}
		assert.Equal(t, http.StatusForbidden, c.post("/operations").status, name)
	}
	c.header = http.Header{}
	assert.Equal(t, http.StatusRequestEntityTooLarge, c.post("/people", "who", strings.Repeat("x", 260<<10)).status)
	assert.Equal(t, http.StatusBadRequest, c.post("/people", "who", "\xff").status)
	assert.Contains(t, newClient(t, s).post("/sign-in", "token", "t").text(), "sent no cookie")
}

func TestBehindAProxyOnlyItsHeaderCounts(t *testing.T) {
	s := apptest.Start(t, behindProxy)
	c, admin := newClient(t, s), s.With(authz.Grant{Subject: "ada", Roles: authz.Admin, Lifetime: time.Hour}).Token
	assert.NotContains(t, c.get("/sign-in").body, `name="token"`)

	c.header.Set(proxyHeader, admin)
	assert.NotContains(t, c.get("/people").body, "Sign out")
	assert.Equal(t, moved, c.post("/operations").status)
	assert.Equal(t, http.StatusUnauthorized, c.post("/sign-in", "token", admin).status)

	c.get("/people")
	c.header.Set(proxyHeader, s.Role(authz.Admin).Token)
	assert.Equal(t, http.StatusForbidden, c.post("/operations").status, "a form is one caller's")
	c.header.Add(proxyHeader, admin)
	assert.False(t, c.isIn(), "two headers")
	c.header.Set(proxyHeader, admin)
	s.Clock.Advance(time.Hour)
	assert.Contains(t, c.get("/").text(), "has expired")
}

func TestSettingsAreChecked(t *testing.T) {
	err := console.Config{SessionLifetime: 48 * time.Hour, ProxyHeader: "X Assertion"}.Validate()
	assert.ErrorContains(t, err, "console.session_lifetime")
	assert.ErrorContains(t, err, "console.proxy_header")
}
