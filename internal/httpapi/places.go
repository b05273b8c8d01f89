package httpapi

import (
	"encoding/base64"
	"sync"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/places"
)

func (h *handlers) ListCollections(c echo.Context) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	all, err := h.Places.Collections(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	list := api.CollectionList{Collections: make([]api.CollectionSummary, len(all))}
	for i, summary := range all {
		list.Collections[i] = api.CollectionSummary(summary)
	}
	return reply(c, list)
}

func (h *handlers) GetCollection(c echo.Context, collection string) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	summary, err := h.Places.Describe(c.Request().Context(), caller, collection)
	if err != nil {
		return err
	}
	return reply(c, api.CollectionSummary(summary))
}

// placeSearch is the reusable state of one search.
type placeSearch struct {
	body places.Search
	page places.Page
}

var placeSearches = sync.Pool{New: func() any { return new(placeSearch) }}

func (h *handlers) SearchPlaces(c echo.Context, collection string) error {
	s := placeSearches.Get().(*placeSearch)
	defer func() {
		s.body = places.Search{}
		placeSearches.Put(s)
	}()
	caller, err := h.read(c, usualBody, &s.body)
	if err != nil {
		return err
	}
	style, err := h.placeStyle(s.body.Datum, api.PlaceFormat(s.body.Format))
	if err != nil {
		return err
	}
	if err := h.Places.Search(c.Request().Context(), caller, collection, &s.body, &s.page); err != nil {
		return err
	}
	if style.measured = true; s.body.Unit != "" {
		style.unit = s.page.Unit
	}
	return style.replyPage(c, s.page.Matches, s.page.Next, nil)
}

func (h *handlers) GetPlace(c echo.Context, collection, id string, params api.GetPlaceParams) error {
	caller, err := h.caller(c)
	if err != nil {
		return err
	}
	style, err := h.placeStyle(geo.Datum(value(params.Datum)), value(params.Format))
	if err != nil {
		return err
	}
	place, err := h.Places.Get(c.Request().Context(), caller, collection, id)
	if err != nil {
		return err
	}
	return style.replyOne(c, place)
}

func (h *handlers) FetchPlaces(c echo.Context, collection string) error {
	var body api.PlaceFetch
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	style, err := h.placeStyle(geo.Datum(value(body.Datum)), value(body.Format))
	if err != nil {
		return err
	}
	found, missing, err := h.Places.Fetch(c.Request().Context(), caller, collection, body.Ids)
	if err != nil {
		return err
	}
	return style.replyPage(c, unmeasured(found), nil, missing)
}

func (h *handlers) ListPlaces(c echo.Context, collection string) error {
	var body api.PlaceListing
	caller, err := h.read(c, optionalBody, &body)
	if err != nil {
		return err
	}
	style, err := h.placeStyle(geo.Datum(value(body.Datum)), value(body.Format))
	if err != nil {
		return err
	}
	// This cursor is only the last id, which is public.
	after, err := base64.RawURLEncoding.DecodeString(body.Cursor)
	if err != nil {
		return fault.Field("cursor", "must be the next_cursor of the page before")
	}
	page, more, err := h.Places.List(c.Request().Context(), caller, collection, string(after))
	if err != nil {
		return err
	}
	var next []byte
	if more {
		next = base64.RawURLEncoding.AppendEncode(nil, []byte(page[len(page)-1].ID()))
	}
	return style.replyPage(c, unmeasured(page), next, nil)
}

func (h *handlers) MeasureDistance(c echo.Context) error {
	var body struct {
		From  places.Spot `json:"from"`
		To    places.Spot `json:"to"`
		Unit  geo.Unit    `json:"unit"`
		Datum geo.Datum   `json:"datum"`
	}
	caller, err := h.read(c, usualBody, &body)
	if err != nil {
		return err
	}
	unit, err := body.Unit.Length()
	if err != nil {
		return err
	}
	distance, err := h.Places.Distance(c.Request().Context(), caller, body.From, body.To, body.Datum)
	if err != nil {
		return err
	}
	return reply(c, api.Distance{DistanceM: float64(distance), Distance: float64(distance / unit)})
}
