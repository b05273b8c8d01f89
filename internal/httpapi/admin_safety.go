package httpapi

import (
	"context"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/safety"
	"nearby/internal/staff"
)

func (h *handlers) ReportPerson(c echo.Context) error {
	var body api.PersonReport
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	about, err := namedID("id", body.ID)
	if err != nil {
		return err
	}
	return done(c, h.Safety.Report(c.Request().Context(), caller, about, safety.Reason(body.Reason), body.Text))
}

func (h *handlers) ListSignals(c echo.Context, params api.ListSignalsParams) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	page, err := h.Staff.Signals(c.Request().Context(), caller, abuse.Kind(value(params.Kind)), adminPage(params.Cursor, params.Limit))
	return answer(struct {
		Signals []safety.Event `json:"signals"`
		Next    string         `json:"next_cursor,omitempty"`
	}{page.Events, page.Next}, err)(c)
}

func (h *handlers) ListCases(c echo.Context, params api.ListCasesParams) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	filter := staff.QueueFilter{Status: safety.Status(value(params.Status)), OldestFirst: value(params.OldestFirst)}
	return answer(h.Staff.Queue(c.Request().Context(), caller, filter, adminPage(params.Cursor, params.Limit)))(c)
}

func (h *handlers) GetCase(c echo.Context, number uint64, params api.GetCaseParams) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return answer(h.Staff.Case(c.Request().Context(), caller, safety.CaseNumber(number), adminPage(params.Cursor, params.Limit)))(c)
}

func (h *handlers) DecideCase(c echo.Context, number uint64) error {
	var body api.CaseDecision
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	return answer(h.Staff.Decide(c.Request().Context(), caller, safety.CaseNumber(number), safety.Status(body.Status), body.Note))(c)
}

func (h *handlers) GetTimeline(c echo.Context, text api.PersonID, params api.GetTimelineParams) error {
	caller, id, err := h.callerAnd(c, text)
	if err != nil {
		return err
	}
	return answer(h.Staff.Timeline(c.Request().Context(), caller, id, adminPage(params.Cursor, params.Limit)))(c)
}

func (h *handlers) SuspendPerson(c echo.Context, id api.PersonID) error {
	return h.impose(c, id, h.Staff.Suspend)
}

func (h *handlers) UnsuspendPerson(c echo.Context, id api.PersonID) error {
	return h.actOn(c, id, h.Staff.Unsuspend)
}

func (h *handlers) HidePerson(c echo.Context, id api.PersonID) error {
	return h.impose(c, id, h.Staff.Hide)
}

func (h *handlers) UnhidePerson(c echo.Context, id api.PersonID) error {
	return h.actOn(c, id, h.Staff.Unhide)
}

func (h *handlers) actOn(c echo.Context, text api.PersonID, act func(context.Context, authz.Caller, person.ID) error) error {
	caller, id, err := h.callerAnd(c, text)
	if err != nil {
		return err
	}
	return done(c, act(c.Request().Context(), caller, id))
}

func (h *handlers) impose(c echo.Context, text api.PersonID, impose func(context.Context, authz.Caller, person.ID, staff.Measure) error) error {
	return h.actOn(c, text, func(ctx context.Context, caller authz.Caller, id person.ID) error {
		var body api.SafetyMeasure
		if err := h.decode(c, usualBody, &body); err != nil {
			return err
		}
		if body.Until != nil && body.Until.IsZero() {
			return fault.Field("until", "must be in the future; leave it out for no expiry")
		}
		return impose(ctx, caller, id, staff.Measure{Reason: body.Reason, Until: value(body.Until)})
	})
}

func (h *handlers) ExplainVisibility(c echo.Context, params api.ExplainVisibilityParams) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	viewer, err := namedID("viewer", params.Viewer)
	if err != nil {
		return err
	}
	target, err := namedID("target", params.Target)
	if err != nil {
		return err
	}
	return answer(h.Staff.Explain(c.Request().Context(), caller, viewer, target))(c)
}
