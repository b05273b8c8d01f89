package places

import (
	"context"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/store"
)

// MaxFetch is the most places that one call reads by id.
const MaxFetch = 100

// Get returns one place.
func (s *Service) Get(ctx context.Context, caller authz.Caller, name, id string) (Place, error) {
	found, _, err := s.Fetch(ctx, caller, name, []string{id})
	if err != nil {
		return Place{}, err
	}
	if len(found) == 0 {
		return Place{}, errNoPlace
	}
	return found[0], nil
}

// Fetch returns the places with the given ids, in that order, and the ids that have none.
func (s *Service) Fetch(ctx context.Context, caller authz.Caller, name string, ids []string) (found []Place, missing []string, err error) {
	if err := s.admit(ctx, &caller, s.Now()); err != nil {
		return nil, nil, err
	}
	if len(ids) == 0 || len(ids) > MaxFetch {
		return nil, nil, fault.Field("ids", "must hold 1 to %d ids", MaxFetch)
	}
	err = s.read(ctx, name, func(c *collection) error {
		found, missing = nil, nil
		for _, id := range ids {
			if p, ok := c.get(id); ok {
				found = append(found, p)
			} else {
				missing = append(missing, id)
			}
		}
		return nil
	})
	return found, missing, err
}

// List returns the next places in order of id, and whether more follow. It starts
// from the first if after is empty.
func (s *Service) List(ctx context.Context, caller authz.Caller, name, after string) (page []Place, more bool, err error) {
	if err := s.admitManager(ctx, &caller); err != nil {
		return nil, false, err
	}
	if err := s.read(ctx, name, func(*collection) error { return nil }); err != nil {
		return nil, false, err
	}
	const pageSize = 500
	rows := store.Range{Prefix: keyOf(name, ""), After: keyOf(name, after), Limit: pageSize + 1}
	err = s.DB.View(ctx, func(r store.Reader) error {
		page = nil
		return r.Scan(placesTable, rows, func(_, value []byte) error {
			p, err := Unpack(string(value))
			page = append(page, p)
			return err
		})
	})
	return page[:min(len(page), pageSize)], len(page) > pageSize, err
}

// Spot is a point, or the id of a place.
type Spot struct {
	Lat        *geo.Degrees `json:"lat"`
	Lon        *geo.Degrees `json:"lon"`
	Collection string       `json:"collection"`
	ID         string       `json:"id"`
}

// Distance returns the distance between two spots on the WGS-84 ellipsoid.
func (s *Service) Distance(ctx context.Context, caller authz.Caller, from, to Spot, datum geo.Datum) (geo.Meters, error) {
	if err := s.admit(ctx, &caller, s.Now()); err != nil {
		return 0, err
	}
	datum, err := datum.Or(s.Datum)
	if err != nil {
		return 0, err
	}
	a, err := s.locate(ctx, from, datum)
	if err != nil {
		return 0, within("from", err)
	}
	b, err := s.locate(ctx, to, datum)
	if err != nil {
		return 0, within("to", err)
	}
	return geo.EllipsoidDistance(a, b), nil
}

func (s *Service) locate(ctx context.Context, spot Spot, datum geo.Datum) (at geo.Point, err error) {
	switch {
	case spot.ID == "":
		at, err = geo.RequirePoint(spot.Lat, spot.Lon)
		return datum.ToWGS84(at), err
	case spot.Lat != nil || spot.Lon != nil:
		return at, fault.Field("id", "cannot be given with lat and lon")
	}
	err = s.read(ctx, spot.Collection, func(c *collection) error {
		p, found := c.get(spot.ID)
		if !found {
			return errNoPlace
		}
		at = p.Point()
		return nil
	})
	return at, err
}
