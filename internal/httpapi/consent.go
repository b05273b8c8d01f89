package httpapi

import (
	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/consent"
	"nearby/internal/people"
)

func (h *handlers) ListNotices(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	notices, err := h.People.CurrentNotices(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	var list api.NoticeList
	for _, n := range notices {
		list.Notices = append(list.Notices, noticeOf(n))
	}
	return reply(c, list)
}

func noticeOf(n consent.Notice) api.Notice {
	return api.Notice{
		Purpose: api.Purpose(n.Purpose), Version: n.Version, Text: n.Text, Reconsent: n.Reconsent, PublishedAt: optionalTime(n.PublishedAt),
	}
}

func (h *handlers) GrantConsent(c echo.Context, name api.PurposeName) error {
	var body api.ConsentGrant
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	purpose, err := consent.ParsePurpose(string(name))
	if err != nil {
		return err
	}
	state, err := h.People.Grant(c.Request().Context(), caller, purpose, body.NoticeVersion, body.Source)
	if err != nil {
		return err
	}
	return reply(c, consentStateOf(state))
}

func consentStateOf(s people.ConsentState) api.ConsentState {
	return api.ConsentState{Granted: s.Counts, NoticeVersion: s.Grant.Version, GrantedAt: optionalTime(s.Grant.At), CurrentNoticeVersion: s.Current}
}

func (h *handlers) WithdrawConsent(c echo.Context, name api.PurposeName) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	purpose, err := consent.ParsePurpose(string(name))
	if err != nil {
		return err
	}
	return done(c, h.People.Withdraw(c.Request().Context(), caller, purpose))
}
