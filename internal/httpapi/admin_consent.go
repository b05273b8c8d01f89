package httpapi

import (
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/consent"
	"nearby/internal/staff"
)

func (h *handlers) LookUpPerson(c echo.Context) error {
	var body api.PersonLookup
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	return answer(h.Staff.LookUp(c.Request().Context(), caller, body.Query, body.Issuer))(c)
}

func (h *handlers) GetPerson(c echo.Context, text api.PersonID) error {
	caller, id, err := h.callerAnd(c, text)
	if err != nil {
		return err
	}
	return answer(h.Staff.Person(c.Request().Context(), caller, id))(c)
}

func (h *handlers) ErasePerson(c echo.Context, id api.PersonID) error {
	return h.actOn(c, id, h.Staff.Erase)
}

func (h *handlers) ExportPerson(c echo.Context, text api.PersonID) error {
	caller, id, err := h.callerAnd(c, text)
	if err != nil {
		return err
	}
	return answer(h.Staff.Export(c.Request().Context(), caller, id))(c)
}

func (h *handlers) GetPersonConsents(c echo.Context, text api.PersonID, params api.GetPersonConsentsParams) error {
	caller, id, err := h.callerAnd(c, text)
	if err != nil {
		return err
	}
	_, asOf, err := staff.Span("as_of", value(params.AsOf))
	if err != nil {
		return err
	}
	if !asOf.IsZero() {
		asOf = asOf.Add(-time.Nanosecond)
	}
	return answer(h.Staff.Consents(c.Request().Context(), caller, id, asOf))(c)
}

func (h *handlers) WithdrawPersonConsent(c echo.Context, text api.PersonID, purpose api.PurposeName) error {
	caller, id, err := h.callerAnd(c, text)
	if err != nil {
		return err
	}
	return done(c, h.Staff.Withdraw(c.Request().Context(), caller, id, consent.Purpose(purpose)))
}

func (h *handlers) ListNoticeUptake(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	notices, err := h.Staff.Notices(c.Request().Context(), caller)
	return answer(map[string][]staff.Uptake{"notices": notices}, err)(c)
}

func (h *handlers) PublishNotice(c echo.Context) error {
	var body api.NoticeDraft
	// The longest notice may be written with twelve bytes of escapes a character.
	caller, err := h.read(c, shape{maxBytes: 2 * maxBody}, &body)
	if err != nil {
		return err
	}
	notice, err := h.Staff.Publish(c.Request().Context(), caller, consent.Notice{
		Purpose: consent.Purpose(body.Purpose), Version: body.Version, Text: body.Text, Reconsent: body.Reconsent,
	})
	return answer(noticeOf(notice), err)(c)
}

func (h *handlers) ExportLedger(c echo.Context, params api.ExportLedgerParams) error {
	filter := staff.LedgerFilter{Purpose: consent.Purpose(value(params.Purpose))}
	caller, err := h.caller(c)
	if err == nil {
		filter.From, _, err = staff.Span("from", value(params.From))
	}
	if err == nil {
		_, filter.Before, err = staff.Span("to", value(params.To))
	}
	if err != nil {
		return err
	}
	download, err := h.Staff.ExportLedger(c.Request().Context(), caller, filter)
	if err != nil {
		return err
	}
	defer h.waiting(c).end()
	SendCSV(c.Response(), "consent-ledger.csv", h.Config.WriteTimeout, download, func(err error) { h.writeProblem(err, c) })
	return nil
}
