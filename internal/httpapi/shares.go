package httpapi

import (
	"cmp"
	"math"
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/couriers"
	"nearby/internal/person"
)

func (h *handlers) GrantShare(c echo.Context) error {
	var body api.ShareOffer
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	offer := couriers.Offer{
		Courier:  person.Identity{Issuer: body.Courier.Issuer, Subject: body.Courier.Subject},
		Customer: person.Identity{Issuer: body.Customer.Issuer, Subject: body.Customer.Subject},
		Order:    body.Order,
	}
	if seconds := body.ExpiresInS; seconds != nil {
		offer.Length = new(time.Duration(max(0, min(*seconds, math.MaxInt32))) * time.Second) // short of overflow
	}
	share, err := h.Couriers.Grant(c.Request().Context(), caller, offer)
	if err != nil {
		return err
	}
	return reply(c, shareOf(&share))
}

func shareOf(s *couriers.Share) api.Share {
	return api.Share{
		ID: s.ID.String(), CourierID: s.Courier.String(), State: cmp.Or(api.ShareState(s.End), api.ShareStateLive),
		GrantedAt: s.GrantedAt, ExpiresAt: s.ExpiresAt,
	}
}

func (h *handlers) ListShares(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	held, err := h.Couriers.Shares(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	list := api.ShareList{Shares: make([]api.Share, len(held))}
	for i := range held {
		list.Shares[i] = shareOf(&held[i])
	}
	return reply(c, list)
}

// shareCall authenticates a request, and only then reads the share's id.
func (h *handlers) shareCall(c echo.Context, text string) (caller authz.Caller, id couriers.ShareID, err error) {
	if caller, err = h.caller(c); err == nil {
		id, err = person.ParseID(text)
	}
	return caller, id, err
}

func (h *handlers) GetShare(c echo.Context, text string, params api.GetShareParams) error {
	caller, id, err := h.shareCall(c, text)
	if err != nil {
		return err
	}
	datum, err := h.replyDatum(params.Datum)
	if err != nil {
		return err
	}
	share, err := h.Couriers.Poll(c.Request().Context(), caller, id)
	if err != nil {
		return err
	}
	out := shareOf(&share)
	if share.Position != nil {
		out.Position = new(courierPositionOf(share.Position, datum, h.Now()))
	}
	return reply(c, out)
}

func (h *handlers) RevokeShare(c echo.Context, text string) error {
	caller, id, err := h.shareCall(c, text)
	if err != nil {
		return err
	}
	return done(c, h.Couriers.Revoke(c.Request().Context(), caller, id))
}

func (h *handlers) CreateShareTicket(c echo.Context, text string) error {
	caller, id, err := h.shareCall(c, text)
	if err != nil {
		return err
	}
	ticket, err := h.Couriers.Ticket(c.Request().Context(), caller, id)
	if err != nil {
		return err
	}
	return reply(c, api.ShareTicket{Ticket: ticket.Text, Path: "/v1/shares/" + id.String() + "/events?ticket=" + ticket.Text, ExpiresAt: ticket.Expires})
}
