package httpapi

import (
	"context"
	"math"
	"time"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/couriers"
	"nearby/internal/geo"
	"nearby/internal/person"
)

func (h *handlers) EnrolCourier(c echo.Context) error { return h.standing(c, h.Couriers.Enrol) }
func (h *handlers) GetCourier(c echo.Context) error   { return h.standing(c, h.Couriers.Me) }
func (h *handlers) StartShift(c echo.Context) error   { return h.standing(c, h.Couriers.StartShift) }

func (h *handlers) standing(c echo.Context, useCase func(context.Context, authz.Caller) (couriers.Standing, error)) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	standing, err := useCase(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return reply(c, api.CourierStanding{ID: standing.ID.String(), EnrolledAt: standing.Since, OnShift: standing.OnShift})
}

func (h *handlers) UnenrolCourier(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return done(c, h.Couriers.Unenrol(c.Request().Context(), caller))
}

func (h *handlers) EndShift(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return done(c, h.Couriers.EndShift(c.Request().Context(), caller))
}

func (h *handlers) PutCourierPosition(c echo.Context) error {
	var body api.Position
	caller, err := h.read(c, phoneBody, &body)
	if err != nil {
		return err
	}
	reading, age := readingOf(&body)
	receipt, err := h.Couriers.Report(c.Request().Context(), caller, reading, age)
	if err != nil {
		return err
	}
	return replyReceipt(c, receipt)
}

func courierSearchOf(body *api.CourierSearch) couriers.Search {
	from, _ := readingOf(&api.Position{Lat: body.Lat, Lon: body.Lon, Datum: body.Datum})
	return couriers.Search{From: from, Radius: (*geo.Meters)(body.RadiusM), Limit: body.Limit, Cursor: body.Cursor}
}

func (h *handlers) SearchCouriers(c echo.Context) error {
	var body api.CourierSearch
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	found, next, err := h.Couriers.Nearby(c.Request().Context(), caller, courierSearchOf(&body))
	if err != nil {
		return err
	}
	return replyAppended(c, func(b []byte) []byte {
		return append(appendCursor(appendNeighbours(append(b, `{"couriers":`...), found), next), '}')
	})
}

func (h *handlers) DispatchCouriers(c echo.Context) error {
	var body api.CourierSearch
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	r := c.Request()
	found, next, err := h.Couriers.Dispatch(r.Context(), caller, r.Header.Get(api.HeaderIssuer), person.Pool(r.Header.Get(api.HeaderPool)), courierSearchOf(&body))
	if err != nil {
		return err
	}
	datum, err := h.replyDatum(body.Datum)
	if err != nil {
		return err
	}
	page, now := api.DispatchPage{Couriers: make([]api.LocatedCourier, len(found)), NextCursor: string(next)}, h.Now()
	for i := range found {
		courier := &found[i]
		page.Couriers[i] = api.LocatedCourier{
			ID: courier.ID.String(), Issuer: courier.Identity.Issuer, Subject: courier.Identity.Subject, Mocked: courier.Fix.Mocked(),
			DistanceM: math.Round(float64(courier.Distance)*100) / 100, Position: courierPositionOf(&courier.Position, datum, now),
		}
	}
	return reply(c, page)
}

// replyDatum returns the datum in which a caller wants a courier's coordinates.
func (h *handlers) replyDatum(asked *api.Datum) (geo.Datum, error) {
	return geo.Datum(value(asked)).Or(h.People.Config.Datum)
}

func courierPositionOf(p *couriers.Position, datum geo.Datum, now time.Time) api.CourierPosition {
	at := datum.FromWGS84(p.Fix.Reveal())
	return api.CourierPosition{
		Lat: float64(at.Lat()), Lon: float64(at.Lon()),
		AccuracyM: math.Round(float64(p.Fix.Accuracy())*100) / 100, AgeMs: max(0, now.Sub(p.TakenAt).Milliseconds()),
	}
}
