package httpapi

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/auditlog"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/store"
)

// answer returns the step that replies with a use case's result, unless it failed.
func answer[T any](result T, err error) func(echo.Context) error {
	return func(c echo.Context) error {
		if err != nil {
			return err
		}
		return reply(c, result)
	}
}

// given returns a number that a use case takes to be unset when it is zero. A
// zero that was sent becomes -1, so that it is refused as out of range.
func given(number *int) int {
	if number != nil && *number == 0 {
		return -1
	}
	return value(number)
}

func adminPage(cursor *string, limit *int) store.Page {
	return store.Page{Cursor: value(cursor), Limit: given(limit)}
}

// namedID reads a parameter or field that holds a person's id.
func namedID(field, text string) (person.ID, error) {
	id, err := person.ParseID(text)
	if err != nil || id.IsZero() {
		return person.ID{}, fault.Field(field, "must be a person's id")
	}
	return id, nil
}

// unhurried lifts the write timeout, for work that grows with the store.
func unhurried(c echo.Context) {
	_ = http.NewResponseController(c.Response()).SetWriteDeadline(time.Time{}) // a writer with no deadline needs none lifted
}

func (h *handlers) GetOverview(c echo.Context, params api.GetOverviewParams) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return answer(h.Staff.Overview(c.Request().Context(), caller, given(params.Days)))(c)
}

func (h *handlers) ListAudit(c echo.Context, params api.ListAuditParams) error {
	var filter auditlog.Filter
	caller, err := h.caller(c)
	if err == nil && params.Actor != nil {
		filter.Actor, err = namedID("actor", *params.Actor)
	}
	if err == nil && params.Person != nil {
		filter.Person, err = namedID("person", *params.Person)
	}
	if err != nil {
		return err
	}
	return answer(h.Staff.AuditLog(c.Request().Context(), caller, filter, adminPage(params.Cursor, params.Limit)))(c)
}

func (h *handlers) VerifyAudit(c echo.Context) error {
	var body api.AuditCheck
	caller, err := h.read(c, optionalBody, &body)
	if err != nil {
		return err
	}
	unhurried(c)
	return answer(h.Staff.VerifyAudit(c.Request().Context(), caller, body.Checkpoint))(c)
}

func (h *handlers) GetOutbox(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return answer(h.Staff.Outbox(c.Request().Context(), caller))(c)
}

func (h *handlers) CompactStore(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	unhurried(c)
	return done(c, h.Staff.Compact(c.Request().Context(), caller))
}
