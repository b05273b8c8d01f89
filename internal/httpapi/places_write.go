package httpapi

import (
	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/places"
)

func (h *handlers) PutPlace(c echo.Context, collection, id string) error {
	var body places.Document
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	if body.ID != "" && body.ID != id {
		return fault.Field("id", "must be the same as in the path, or left out")
	}
	style, err := h.placeStyle(body.Datum, "")
	if err != nil {
		return err
	}
	body.ID = id
	place, err := h.Places.Put(c.Request().Context(), caller, collection, body)
	if err != nil {
		return err
	}
	return style.replyOne(c, place)
}

func (h *handlers) DeletePlace(c echo.Context, collection, id string) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return done(c, h.Places.Delete(c.Request().Context(), caller, collection, id))
}

func (h *handlers) DropCollection(c echo.Context, collection string) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return done(c, h.Places.Drop(c.Request().Context(), caller, collection))
}

type placeBatch struct {
	Places []places.Document `json:"places"`
	Datum  geo.Datum         `json:"datum"`
}

// readBatch takes a large body only from those whom the use case will let in.
func (h *handlers) readBatch(c echo.Context) (caller authz.Caller, batch placeBatch, err error) {
	if caller, err = h.caller(c); err == nil {
		err = caller.Require(places.Managers)
	}
	if err == nil {
		err = h.decode(c, shape{maxBytes: places.MaxBatchBytes}, &batch)
	}
	return caller, batch, err
}

func (h *handlers) PutPlaces(c echo.Context, collection string) error {
	caller, batch, err := h.readBatch(c)
	if err != nil {
		return err
	}
	return done(c, h.Places.PutAll(c.Request().Context(), caller, collection, batch.Places, batch.Datum))
}

func (h *handlers) BeginImport(c echo.Context) error {
	var body api.ImportTarget
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	id, err := h.Places.Begin(c.Request().Context(), caller, body.Collection)
	if err != nil {
		return err
	}
	return reply(c, api.PlaceImport{ID: id})
}

func (h *handlers) StageImport(c echo.Context, id string) error {
	caller, batch, err := h.readBatch(c)
	if err != nil {
		return err
	}
	return done(c, h.Places.Stage(c.Request().Context(), caller, id, batch.Places, batch.Datum))
}

func (h *handlers) CommitImport(c echo.Context, id string) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	pending, err := h.Places.Commit(c.Request().Context(), caller, id)
	if err != nil {
		return err
	}
	return reply(c, api.ImportProgress{PendingBatches: pending})
}

func (h *handlers) AbortImport(c echo.Context, id string) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	return done(c, h.Places.Abort(c.Request().Context(), caller, id))
}
