package httpapi

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"nearby/internal/fault"
	"nearby/internal/metrics"
	"nearby/internal/percore"
)

// gate sheds the work that the node has no room for. Requests that protect a
// person have a lane of their own, so no flood of searches keeps them out.
type gate struct {
	routes  map[routeKey]*route
	unknown *route
	// Requests are timed from opened, which takes one clock where time.Now reads two.
	opened time.Time
	// The docs and the console take requests with no token, and wait on slow clients.
	usual, protect, docs, console lane
	// bodyBytes and bulkBytes are what large bodies have reserved: see reserve.
	bodyBytes, bulkBytes atomic.Int64
}

type routeKey struct{ method, path string }

type route struct {
	name    string
	lane    *lane // nil for a route that is never shed
	metrics *metrics.Route
}

type lane struct {
	// arrivals is nil where they are not limited.
	arrivals *pace
	inFlight quota
	// receiving counts the requests whose bodies are still arriving.
	receiving quota
}

var errOverloaded = fault.Outage("overloaded", "the server is too busy; wait and try again", nil)

func (h *handlers) openGate(all []*echo.Route) {
	for _, l := range []*lane{&h.usual, &h.protect, &h.docs, &h.console} {
		l.inFlight.limit, l.receiving.limit = int64(h.Config.MaxInFlight), int64(h.Config.MaxConnections)
		// A limit on protective arrivals could be spent by anyone, with no token. Each
		// person's own allowance bounds that work instead.
		if l != &h.protect {
			l.arrivals = newPace(h.Config.MaxRequestsPerSecond)
		}
	}
	h.opened = time.Now()
	h.routes, h.unknown = map[routeKey]*route{}, &route{"unknown", &h.usual, h.Registry.Route("unknown")}
	for _, r := range all {
		name, l := r.Method+" "+r.Path, &h.usual
		switch {
		case r.Path == "/healthz", r.Path == "/readyz", r.Path == "/metrics":
			l = nil
		case r.Path == "/docs/*", r.Path == "/openapi.yaml":
			l = &h.docs
		case r.Path == "/console/*":
			l = &h.console
		case r.Method == http.MethodDelete && !strings.HasPrefix(r.Path, "/v1/places/"),
			name == "PATCH /v1/me", name == "PUT /v1/me/blocks/:id", name == "PUT /v1/admin/people/:id/suspension",
			name == "PUT /v1/admin/people/:id/hiding":
			l = &h.protect
		}
		h.routes[routeKey{r.Method, r.Path}] = &route{name, l, h.Registry.Route(name)}
	}
}

func (h *handlers) routeOf(c echo.Context) *route {
	if r := h.routes[routeKey{c.Request().Method, c.Path()}]; r != nil {
		return r
	}
	return h.unknown
}

// guard admits, times and logs each request. The log names the route's template,
// and never a URL or an address.
func (h *handlers) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, core, start := h.routeOf(c), percore.Mine(), time.Since(h.opened)
		if err := r.lane.admit(c, core, next); err != nil {
			h.writeProblem(err, c)
		}
		status, took := c.Response().Status, time.Since(h.opened)-start
		r.metrics.Observe(core, status, took)
		if ctx := c.Request().Context(); h.Log.Enabled(ctx, slog.LevelDebug) {
			h.Log.DebugContext(ctx, "request", "route", r.name, "status", status, "took", took)
		}
		return nil
	}
}

func (l *lane) admit(c echo.Context, core percore.Stripe, next echo.HandlerFunc) (err error) {
	if l != nil {
		if !l.inFlight.take(core) {
			return errOverloaded
		}
		defer l.inFlight.give(core)
		if l.arrivals != nil && !l.arrivals.allow(core) {
			return errOverloaded
		}
	}
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
			panic(cause)
		} else if cause != nil {
			err = fmt.Errorf("panic: %v at %s", cause, callers())
		}
	}()
	return next(c)
}

// wait is a request that has given up its place among those in flight.
type wait struct {
	*lane
	core percore.Stripe
}

// waiting is for a handler that waits on its client, so that slow clients cannot
// crowd out the rest: defer h.waiting(c).end().
func (h *handlers) waiting(c echo.Context) wait {
	w := wait{h.routeOf(c).lane, percore.Mine()}
	w.inFlight.give(w.core)
	return w
}

func (w wait) end() { w.inFlight.retake(w.core) }

const (
	// smallBody holds any position or protective step, and needs no reservation.
	smallBody = 4 << 10
	// bodyBudget bounds the larger bodies that are being read, however many clients send them slowly.
	bodyBudget = 32 << 20
)

// reserve takes room for a body of up to maxBytes, until release is called. Bulk
// routes, which need a role, have a budget that people cannot spend.
func (g *gate) reserve(maxBytes int) (release func(), ok bool) {
	reserved, size := &g.bodyBytes, int64(min(maxBytes, bodyBudget))
	if maxBytes > maxBody {
		reserved = &g.bulkBytes
	}
	return func() { reserved.Add(-size) }, reserved.Add(size) <= bodyBudget
}

// callers lists the stack without the arguments, which could be coordinates.
func callers() string {
	var list []string
	counters := make([]uintptr, 16)
	frames := runtime.CallersFrames(counters[:runtime.Callers(4, counters)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		list = append(list, fmt.Sprintf("%s:%d", frame.Function, frame.Line))
	}
	return strings.Join(list, " < ")
}
