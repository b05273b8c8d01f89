package httpapi

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"

	"nearby/api"
	"nearby/internal/fault"
)

var statuses = map[fault.Kind]int{
	fault.Internal:        http.StatusInternalServerError,
	fault.Malformed:       http.StatusBadRequest,
	fault.Invalid:         http.StatusUnprocessableEntity,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.Limited:         http.StatusTooManyRequests,
	fault.Unavailable:     http.StatusServiceUnavailable,
}

// Status returns the HTTP status of a kind of error.
func Status(kind fault.Kind) int { return statuses[kind] }

// routerFaults replace Echo's own errors, whose text can quote the URL.
var routerFaults = map[int]*fault.Error{
	http.StatusBadRequest:       fault.New(fault.Malformed, "invalid_parameter", "a parameter in the URL is missing or not in the form that /docs/ gives"),
	http.StatusNotFound:         fault.New(fault.NotFound, "no_such_route", "there is no such route; /docs/ lists them"),
	http.StatusMethodNotAllowed: fault.New(fault.Malformed, "method_not_allowed", "this route does not take that method"),
}

// failureLog keeps an outage from filling the disk with one message.
var failureLog = rate.NewLimiter(rate.Every(100*time.Millisecond), 100)

// writeProblem is the one place where an error becomes HTTP.
func (h *handlers) writeProblem(err error, c echo.Context) {
	e := fault.From(err)
	status := Status(e.Kind)
	if routed, ok := errors.AsType[*echo.HTTPError](err); ok && routerFaults[routed.Code] != nil {
		e, status = routerFaults[routed.Code], routed.Code
	}
	if e.Cause != nil && status >= http.StatusInternalServerError && c.Request().Context().Err() == nil && failureLog.Allow() {
		h.Log.Error("a request failed", "route", h.routeOf(c).name, "code", e.Code, "error", e.Cause)
	}
	if c.Response().Committed {
		return
	}
	header := c.Response().Header()
	switch e.Kind {
	case fault.Limited, fault.Unavailable:
		header.Set(echo.HeaderRetryAfter, strconv.Itoa(max(1, int(math.Ceil(e.RetryAfter.Seconds())))))
	case fault.Unauthenticated:
		header.Set(echo.HeaderWWWAuthenticate, "Bearer")
	}
	body, _ := json.Marshal(api.Problem{Title: http.StatusText(status), Status: status, Code: e.Code, Detail: e.Message, Field: e.Field}) // it has only text and numbers
	header.Set(echo.HeaderContentType, "application/problem+json")
	c.Response().WriteHeader(status)
	_, _ = c.Response().Write(body) // the client may have gone
}
