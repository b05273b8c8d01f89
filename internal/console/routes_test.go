package console_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/authz"
	"nearby/internal/config"
	"nearby/internal/testkit/apptest"
)

// access is who may use a route, what they send, and the status that they get.
type access struct {
	roles  string
	status int
	form   []string
}

const (
	public    = "none person service privacy safety admin"
	allStaff  = "privacy safety admin"
	analysts  = "safety admin"
	officers  = "privacy admin"
	ok, moved = http.StatusOK, http.StatusSeeOther
)

var everyRoute = map[string]access{
	"GET /static/base.css":   {public, ok, nil},
	"GET /static/parts.css":  {public, ok, nil},
	"GET /static/console.js": {public, ok, nil},
	"GET /static/icon.svg":   {public, ok, nil},
	// What these three answer depends on the token, and is tested with sessions.
	"GET /sign-in":   {public, 0, nil},
	"POST /sign-in":  {public, 0, nil},
	"POST /sign-out": {public, 0, nil},

	"GET /{$}":           {allStaff, ok, nil},
	"GET /people":        {allStaff, ok, nil},
	"POST /people":       {allStaff, moved, []string{"who", "bob"}},
	"GET /people/{id}":   {allStaff, ok, nil},
	"GET /audit":         {allStaff, ok, nil},
	"GET /audit/verify":  {allStaff, ok, nil},
	"POST /audit/verify": {allStaff, ok, nil},

	"GET /cases":                 {analysts, ok, nil},
	"GET /cases/{case}":          {analysts, ok, nil},
	"POST /cases/{case}":         {analysts, moved, []string{"status", "dismissed"}},
	"GET /signals":               {analysts, ok, nil},
	"POST /people/{id}/restrict": {analysts, moved, []string{"measure", "hiding", "reason", "spam", "lasts", "7"}},
	"POST /people/{id}/lift":     {analysts, moved, []string{"measure", "hiding"}},
	"GET /why":                   {analysts, ok, nil},
	"POST /why":                  {analysts, ok, []string{"viewer", "ann", "target", "bob"}},

	"GET /people/{id}/consents":            {officers, ok, nil},
	"GET /people/{id}/withdraw/{purpose}":  {officers, ok, nil},
	"POST /people/{id}/withdraw/{purpose}": {officers, moved, nil},
	"POST /people/{id}/export":             {officers, ok, nil},
	"GET /people/{id}/erase":               {officers, ok, nil},
	"POST /people/{id}/erase":              {officers, moved, []string{"confirmation", "erase"}},
	"GET /notices":                         {officers, ok, nil},
	"GET /notices/{purpose}/new":           {officers, ok, nil},
	"POST /notices/{purpose}/new":          {officers, moved, []string{"step", "publish", "version", "2", "text", "New."}},
	"GET /ledger":                          {officers, ok, nil},
	"POST /ledger":                         {officers, ok, nil},

	"GET /operations":  {"admin", ok, nil},
	"POST /operations": {"admin", moved, nil},
}

func TestTheTableHasEveryRoute(t *testing.T) {
	var routes []string
	for _, route := range apptest.Start(t).Nodes[0].Console.Routes() {
		routes = append(routes, strings.Replace(route, " /console/", " /", 1))
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(everyRoute)), routes)
}

const proxyHeader = "X-Assertion"

func behindProxy(c *config.Config) { c.Console.ProxyHeader = proxyHeader }

func TestEveryRouteWithEveryRole(t *testing.T) {
	holders := map[string]authz.Roles{
		"none": 0, "person": 0, "service": authz.Service, "privacy": authz.Privacy, "safety": authz.Safety, "admin": authz.Admin,
	}
	for holder, roles := range holders {
		for way, options := range map[string][]apptest.Option{"token": nil, "proxy": {behindProxy}} {
			t.Run(holder+" by "+way, func(t *testing.T) {
				s := apptest.Start(t, options...)
				ann, bob := s.Join("ann", town), s.Join("bob", town)
				report(t, s, ann, bob, "")
				c, token := newClient(t, s), s.Role(roles).Token
				switch {
				case holder == "none":
				case way == "proxy":
					c.header.Set(proxyHeader, token)
				default:
					c.signIn(token)
				}
				tryEveryRoute(t, c, holder, strings.NewReplacer("{$}", "", "{id}", bob.ID, "{case}", "1", "{purpose}", "nearby"))
			})
		}
	}
}

func tryEveryRoute(t *testing.T, c *client, holder string, fill *strings.Replacer) {
	c.get("/sign-in")
	c.get("/people")
	for _, route := range slices.Sorted(maps.Keys(everyRoute)) {
		a := everyRoute[route]
		method, path, _ := strings.Cut(fill.Replace(route), " ")
		if method == http.MethodPost {
			forged := c.post(path, append(slices.Clone(a.form), "csrf", "")...)
			assert.Equal(t, http.StatusForbidden, forged.status, route)
			assert.Contains(t, forged.text(), "came from another site", route)
		}
		if a.status == 0 {
			continue
		}
		var r reply
		if method == http.MethodPost {
			r = c.post(path, a.form...)
		} else {
			r = c.get(path)
		}
		assert.Equal(t, "no-store", r.header.Get("Cache-Control"), route)
		assert.Regexp(t, `^default-src 'none'.*frame-ancestors 'none'$`, r.header.Get("Content-Security-Policy"), route)
		sentToSignIn := strings.HasPrefix(r.location(), "/console/sign-in")
		switch {
		case strings.Contains(a.roles, holder):
			assert.Equal(t, a.status, r.status, "%s: %s", route, r.text())
			assert.False(t, sentToSignIn, route)
			assert.NotContains(t, r.body, "52.5", "%s shows a latitude", route)
		case strings.Contains(allStaff, holder):
			assert.Equal(t, http.StatusForbidden, r.status, route)
			assert.Contains(t, r.text(), "needs a token with the role", route)
		default:
			assert.True(t, sentToSignIn || r.status == http.StatusUnauthorized || r.status == http.StatusForbidden, "%s: %d", route, r.status)
			assert.NotContains(t, r.text(), "bob", route)
		}
	}
}

func TestEveryLinkOnOfferWorksForItsRole(t *testing.T) {
	s := apptest.Start(t)
	report(t, s, s.Join("ann", town), s.Join("bob", town), "")
	links := regexp.MustCompile(`href="/console(/[^"]*)"`)
	for roles, least := range map[authz.Roles]int{authz.Privacy: 14, authz.Safety: 14, authz.Admin: 24} {
		c, seen := signedIn(t, s, roles), map[string]bool{}
		for queue := []string{"/people/" + s.Person("bob").ID}; len(queue) > 0; queue = queue[1:] {
			r := c.get(queue[0])
			require.Equal(t, ok, r.status, "%v: %s", roles.Names(), queue[0])
			for _, match := range links.FindAllStringSubmatch(r.body, -1) {
				// Reading the log adds to it, so its pages would never end.
				if path := strings.ReplaceAll(match[1], "&amp;", "&"); !seen[path] && !strings.Contains(path, "cursor") {
					seen[path], queue = true, append(queue, path)
				}
			}
		}
		assert.GreaterOrEqual(t, len(seen), least)
	}
}

func TestOnlyTheDemoHasItsPages(t *testing.T) {
	c := signedIn(t, apptest.Start(t), authz.Admin)
	for _, path := range []string{"/demo/cloak", "/demo/enter", "/demo/enter?code="} {
		assert.Equal(t, http.StatusNotFound, c.get(path).status, path)
	}
	assert.NotContains(t, c.get("/").body, "demo")
}
