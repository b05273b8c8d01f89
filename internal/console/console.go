// Package console is the staff's web console. It holds no rules: each page calls
// the staff use cases with an explicit caller, and draws what they return.
package console

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/privacy"
	"nearby/internal/staff"
	"nearby/internal/store"
)

const root = "/console/"

// Deps is what the console works with.
type Deps struct {
	Config   Config
	Staff    *staff.Service
	Verifier *authz.Verifier
	// DB holds the sessions. Pages never read it.
	DB   store.DB
	Keys *privacy.Keys
	Now  func() time.Time
	Log  *slog.Logger
}

// Console serves everything under /console/.
type Console struct {
	Deps
	sessions sessions
	forms    *privacy.Hasher
	site     atomic.Pointer[site]
}

// site is the pages on offer. Only the demo ever replaces it.
type site struct {
	mux      *http.ServeMux
	patterns []string
	demo     bool
}

type handler func(*visit) error

// route is a method and a path below root. Roles keeps a page that calls no use
// case, such as an empty form, from those who could not submit it.
type route struct {
	call   string
	roles  authz.Roles
	handle handler
}

const anyone authz.Roles = 0

var errNoPage = fault.New(fault.NotFound, "no_such_page", "there is no page at this address")

// New returns the console.
func New(deps Deps) *Console {
	c := &Console{
		Deps: deps, forms: deps.Keys.Hasher("console form"),
		sessions: sessions{deps.DB, deps.Keys.Hasher("console session"), deps.Keys.Sealer("console session")},
	}
	c.site.Store(c.newSite(c.routes()))
	return c
}

func (c *Console) newSite(routes []route) *site {
	s := &site{mux: http.NewServeMux()}
	add := func(call string, h http.HandlerFunc) {
		pattern := strings.Replace(call, " /", " "+root, 1)
		s.patterns = append(s.patterns, pattern)
		s.mux.Handle(pattern, h)
	}
	for _, r := range routes {
		add(r.call, c.serve(r))
	}
	for name, file := range assets {
		add("GET /static/"+name, file.serve)
	}
	s.mux.Handle(root, c.serve(route{roles: staff.Anyone, handle: func(*visit) error { return errNoPage }}))
	return s
}

// Routes lists the method and path of every route.
func (c *Console) Routes() []string { return slices.Clone(c.site.Load().patterns) }

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range safetyHeaders {
		w.Header().Set(name, value)
	}
	c.site.Load().mux.ServeHTTP(w, r)
}

func (c *Console) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Now: c.Now(), console: c, ctx: r.Context(), w: w, r: r, self: r.URL.Path}
		v.section, _, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, root), "/")
		if err := c.answer(v, route); err != nil {
			v.refuse(err)
			if err := v.render("error", errorTitles[v.Refusal.Kind], nil); err != nil {
				panic(err) // this page takes no data that could make it fail
			}
		}
	}
}

func (c *Console) answer(v *visit, r route) error {
	if err := c.admit(v); err != nil {
		return err
	}
	switch {
	case r.roles == anyone:
		return r.handle(v)
	case v.stranger == errNoSession: //nolint:errorlint // identify returns this very value
		return v.sendToSignIn()
	case v.stranger != nil:
		return v.stranger
	}
	if err := v.Caller.Require(r.roles); err != nil {
		return err
	}
	return r.handle(v)
}

var errorTitles = map[fault.Kind]string{
	fault.Internal:        "Something went wrong",
	fault.Malformed:       "That could not be read",
	fault.Invalid:         "That could not be read",
	fault.Unauthenticated: "You are not signed in",
	fault.Forbidden:       "That is not allowed",
	fault.NotFound:        "Not found",
	fault.Conflict:        "That cannot be done now",
	fault.TooLarge:        "That is too large",
	fault.Limited:         "Too many requests",
	fault.Unavailable:     "Try again in a moment",
}
