package httpapi

import (
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

func (h *handlers) GetMe(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	account, err := h.People.Me(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return reply(c, accountOf(&account))
}

func (h *handlers) UpdateMe(c echo.Context) error {
	var body api.AccountPatch
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	patch := people.Patch{Hidden: body.Hidden, Tags: body.Tags, Card: body.Card}
	if body.Precision != nil {
		patch.Precision = new(privacy.Precision)
		if err := patch.Precision.UnmarshalText([]byte(*body.Precision)); err != nil {
			return err
		}
	}
	if body.PausedUntil.IsNull() {
		patch.PausedUntil = new(time.Time)
	} else if body.PausedUntil.IsSpecified() {
		patch.PausedUntil = new(body.PausedUntil.MustGet())
	}
	account, err := h.People.Update(c.Request().Context(), caller, patch)
	if err != nil {
		return err
	}
	return reply(c, accountOf(&account))
}

func accountOf(a *people.Account) api.Account {
	out := api.Account{
		ID: a.ID.String(), Hidden: a.Settings.Hidden, PausedUntil: optionalTime(a.Settings.PausedUntil),
		Precision: api.Precision(a.Settings.Precision.String()), Tags: append([]string{}, a.Settings.Tags...), Card: a.Settings.Card,
		Present: !a.Expires.IsZero(), ExpiresAt: optionalTime(a.Expires), Visible: a.Unseen == "", Reason: optional(api.Unseen(a.Unseen)),
		Suspended: !a.Suspension.Since.IsZero(), SuspendedUntil: optionalTime(a.Suspension.Until), Consents: map[string]api.ConsentState{},
	}
	for _, state := range a.Consents {
		out.Consents[string(state.Purpose)] = consentStateOf(state)
	}
	return out
}

func (h *handlers) ExportMe(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	export, err := h.People.Export(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return reply(c, export)
}

func (h *handlers) EraseMe(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return done(c, h.People.Erase(c.Request().Context(), caller))
}

// callerAnd authenticates a request whose path holds a person's id.
func (h *handlers) callerAnd(c echo.Context, text string) (caller authz.Caller, id person.ID, err error) {
	if caller, err = h.caller(c); err == nil {
		id, err = person.ParseID(text)
	}
	return caller, id, err
}

func (h *handlers) Block(c echo.Context, id api.PersonID) error {
	caller, other, err := h.callerAnd(c, id)
	if err != nil {
		return err
	}
	return done(c, h.People.Block(c.Request().Context(), caller, other))
}

func (h *handlers) Unblock(c echo.Context, id api.PersonID) error {
	caller, other, err := h.callerAnd(c, id)
	if err != nil {
		return err
	}
	return done(c, h.People.Unblock(c.Request().Context(), caller, other))
}

func (h *handlers) ListBlocks(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	blocks, err := h.People.Blocks(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	list := api.BlockList{Blocks: make([]api.BlockEntry, len(blocks))}
	for i, b := range blocks {
		list.Blocks[i] = api.BlockEntry{ID: b.ID.String(), At: b.At}
	}
	return reply(c, list)
}

func (h *handlers) ResolvePeople(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	// The role is checked early, so that only a backend can make the server take a body this large.
	if err := caller.Require(authz.Service); err != nil {
		return err
	}
	var body api.ResolveRequest
	if err := h.decode(c, shape{maxBytes: 8 * maxBody}, &body); err != nil {
		return err
	}
	ids, err := parseIDs("ids", body.Ids)
	if err != nil {
		return err
	}
	names, err := h.People.Resolve(c.Request().Context(), caller, body.Issuer, body.Subjects, ids)
	if err != nil {
		return err
	}
	list := api.NameList{People: make([]api.PersonName, len(names))}
	for i, n := range names {
		list.People[i] = api.PersonName{ID: n.ID.String(), Issuer: n.Issuer, Subject: n.Subject}
	}
	return reply(c, list)
}
