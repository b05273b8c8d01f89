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
	"golang.org/x/time/rate"

	"nearby/internal/fault"
	"nearby/internal/metrics"
)

// gate sheds the work that the node has no room for. Requests that protect a
// person have a lane of their own, so no flood of searches keeps them out.
type gate struct {
	routes  map[routeKey]*route
	unknown *route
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
	arrivals *rate.Limiter
	inFlight atomic.Int64
	// receiving counts the requests whose bodies are still arriving.
	receiving atomic.Int64
}

var errOverloaded = fault.Outage("overloaded", "the server is too busy; wait and try again", nil)

func (h *handlers) openGate(all []*echo.Route) {
	perSecond := h.Config.MaxRequestsPerSecond
	// A limit on protective arrivals could be spent by anyone, with no token. Each
	// person's own allowance bounds that work instead.
	for _, l := range []*lane{&h.usual, &h.docs, &h.console} {
		l.arrivals = rate.NewLimiter(rate.Limit(perSecond), max(perSecond/10, 1))
	}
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
		r, start := h.routeOf(c), time.Now()
		if err := h.admit(c, r.lane, start, next); err != nil {
			h.writeProblem(err, c)
		}
		status, took := c.Response().Status, time.Since(start)
		r.metrics.Observe(status, took)
		if ctx := c.Request().Context(); h.Log.Enabled(ctx, slog.LevelDebug) {
			h.Log.DebugContext(ctx, "request", "route", r.name, "status", status, "took", took)
		}
		return nil
	}
}

func (h *handlers) admit(c echo.Context, l *lane, now time.Time, next echo.HandlerFunc) (err error) {
	if l != nil {
		defer l.inFlight.Add(-1)
		if l.inFlight.Add(1) > int64(h.Config.MaxInFlight) || l.arrivals != nil && !l.arrivals.AllowN(now, 1) {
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

// waiting gives up the request's place among those in flight, until the returned
// counter gains one. A handler that waits on its client does this, so that slow
// clients cannot crowd out the rest: defer h.waiting(c).Add(1).
func (h *handlers) waiting(c echo.Context) *atomic.Int64 {
	inFlight := &h.routeOf(c).lane.inFlight
	inFlight.Add(-1)
	return inFlight
}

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
