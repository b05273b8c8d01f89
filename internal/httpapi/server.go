// Package httpapi serves the API of api/openapi.yaml. A handler reads a request,
// calls one use case with an explicit caller, and writes the reply.
package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/couriers"
	"nearby/internal/httpapi/routes"
	"nearby/internal/metrics"
	"nearby/internal/people"
	"nearby/internal/places"
	"nearby/internal/safety"
	"nearby/internal/staff"
)

// Deps is what the handlers call.
type Deps struct {
	Config   Config
	Verifier *authz.Verifier
	People   *people.Service
	Shakes   *people.Shakes
	Places   *places.Service
	Couriers *couriers.Service
	Safety   *safety.Desk
	Staff    *staff.Service
	// Console serves everything under /console/.
	Console  http.Handler
	Registry *metrics.Registry
	// Check fails while the node cannot serve.
	Check func(context.Context) error
	// Closing is closed when the node begins to shut down.
	Closing <-chan struct{}
	Now     func() time.Time
	Log     *slog.Logger
}

type handlers struct {
	Deps
	gate
}

// New returns the handler of every route.
func New(deps Deps) http.Handler {
	h := &handlers{Deps: deps}
	e := echo.New()
	e.HTTPErrorHandler = h.writeProblem
	routes.RegisterHandlers(e, h)

	e.GET("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", api.Spec) })
	docs := v5emb.NewWithConfig(swgui.Config{SettingsUI: map[string]string{"validatorUrl": "null"}})
	e.GET("/docs/*", echo.WrapHandler(docs("Nearby API", "/openapi.yaml", "/docs/")))
	for from, to := range map[string]string{"/": "/docs/", "/docs": "/docs/", "/console": "/console/"} {
		e.GET(from, func(c echo.Context) error { return c.Redirect(http.StatusFound, to) })
	}
	e.Match([]string{http.MethodGet, http.MethodPost}, "/console/*", echo.WrapHandler(deps.Console))

	if origins := deps.Config.CORSOrigins; len(origins) > 0 {
		e.Use(middleware.CORSWithConfig(middleware.CORSConfig{
			Skipper:         func(c echo.Context) bool { return c.Path() == "/console/*" },
			AllowOriginFunc: func(origin string) (bool, error) { return slices.Contains(origins, origin), nil },
			AllowHeaders:    []string{echo.HeaderAuthorization, echo.HeaderContentType, "Last-Event-ID"},
			ExposeHeaders:   []string{echo.HeaderRetryAfter},
			MaxAge:          int(time.Hour / time.Second),
		}))
	}
	h.openGate(e.Routes())
	e.Use(h.guard)
	return e
}

func (h *handlers) Health(c echo.Context) error { return reply(c, api.Status{Status: "ok"}) }

func (h *handlers) Ready(c echo.Context) error {
	if err := h.Check(c.Request().Context()); err != nil {
		return err
	}
	return h.Health(c)
}

func (h *handlers) Metrics(c echo.Context) error {
	caller, err := h.caller(c)
	if err == nil {
		err = caller.Require(authz.Admin)
	}
	if err == nil {
		h.Registry.Handler.ServeHTTP(c.Response(), c.Request())
	}
	return err
}
