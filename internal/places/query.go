package places

import (
	"cmp"

	"nearby/internal/cursor"
	"nearby/internal/fault"
	"nearby/internal/geo"
)

// Search asks for places, as JSON gives it. It starts from a point, from a place,
// or from the middle of a box. Whatever else it gives narrows it.
type Search struct {
	Lat *geo.Degrees `json:"lat"`
	Lon *geo.Degrees `json:"lon"`
	// From is the id of a place to start from.
	From    string      `json:"from"`
	RadiusM *geo.Meters `json:"radius_m"`
	// Radius, and a box's width and height, are in Unit.
	Radius *float64 `json:"radius"`
	Box    *Extent  `json:"box"`
	Unit   geo.Unit `json:"unit"`
	// Delivers keeps the places whose delivery radius reaches the start.
	Delivers bool      `json:"delivers"`
	Where    Where     `json:"where"`
	Order    Order     `json:"order"`
	Limit    *int      `json:"limit"`
	Cursor   string    `json:"cursor"`
	Datum    geo.Datum `json:"datum"`
	// Format is for whoever writes the reply.
	Format string `json:"format"`
}

// Extent is a box by its four edges, or by its size around the start.
type Extent struct {
	South  *geo.Degrees `json:"south"`
	West   *geo.Degrees `json:"west"`
	North  *geo.Degrees `json:"north"`
	East   *geo.Degrees `json:"east"`
	Width  *float64     `json:"width"`
	Height *float64     `json:"height"`
}

// Order is which places come first. The zero value is Nearest.
type Order string

// The orders.
const (
	Nearest  Order = "nearest"
	Farthest Order = "farthest"
)

// query is a checked search.
type query struct {
	origin geo.Point
	radius geo.Meters
	// edges is in datum, as the caller drew it.
	edges              *geo.Box
	rectangle          *geo.Rectangle
	delivers, farthest bool
	filter             filter
	limit              int
	datum              geo.Datum
	unit               geo.Meters
}

// check leaves the origin to the caller if the search is from a place.
func (s *Search) check(datum geo.Datum) (q query, err error) {
	q = query{radius: geo.Antipode, delivers: s.Delivers, farthest: s.Order == Farthest}
	if !q.farthest && cmp.Or(s.Order, Nearest) != Nearest {
		return q, fault.Field("order", "must be nearest or farthest")
	}
	if q.limit, err = cursor.Limit(s.Limit); err != nil {
		return q, err
	}
	if q.datum, err = s.Datum.Or(datum); err != nil {
		return q, err
	}
	if q.unit, err = s.Unit.Length(); err != nil {
		return q, err
	}
	if q.filter, err = s.Where.compile(); err != nil {
		return q, err
	}
	if err = s.checkRadius(&q); err != nil {
		return q, err
	}
	if err = s.Box.check(&q); err != nil {
		return q, err
	}
	switch hasPoint := s.Lat != nil || s.Lon != nil; {
	case s.From != "" && hasPoint:
		err = fault.Field("from", "cannot be given with lat and lon")
	case s.From != "":
	case q.edges != nil && !hasPoint && !s.Delivers:
		q.origin = q.edges.Center()
	default:
		q.origin, err = geo.RequirePoint(s.Lat, s.Lon)
	}
	q.origin = q.datum.ToWGS84(q.origin)
	return q, err
}

func (s *Search) checkRadius(q *query) (err error) {
	switch {
	case s.RadiusM != nil && s.Radius != nil:
		err = fault.Field("radius", "cannot be given with radius_m")
	case s.RadiusM != nil:
		q.radius, err = length("radius_m", float64(*s.RadiusM), 1)
	case s.Radius != nil:
		q.radius, err = length("radius", *s.Radius, q.unit)
	}
	return err
}

func length(field string, size float64, unit geo.Meters) (geo.Meters, error) {
	if !isLength(geo.Meters(size)) {
		return 0, fault.Field(field, "must be a number that is not negative")
	}
	return min(geo.Meters(size)*unit, 4*geo.Antipode), nil
}

func (e *Extent) check(q *query) (err error) {
	switch {
	case e == nil:
	case e.South != nil && e.West != nil && e.North != nil && e.East != nil && e.Width == nil && e.Height == nil:
		q.edges = new(geo.Box)
		*q.edges, err = geo.NewBox(*e.South, *e.West, *e.North, *e.East)
	case e.Width != nil && e.Height != nil && cmp.Or(e.South, e.West, e.North, e.East) == nil:
		q.rectangle = new(geo.Rectangle)
		if q.rectangle.Width, err = length("box.width", *e.Width, q.unit); err == nil {
			q.rectangle.Height, err = length("box.height", *e.Height, q.unit)
		}
	default:
		err = fault.Field("box", "must have south, west, north and east, or else width and height")
	}
	return err
}

// appendScope appends what must stay the same from one page to the next.
func (s *Search) appendScope(dst []byte, collection string, q *query) []byte {
	dst = appendSized(appendSized(dst, collection), string(q.datum))
	numbers := [7]float64{float64(q.origin.Lat()), float64(q.origin.Lon()), float64(q.radius)}
	flags := [...]bool{q.farthest, q.delivers, q.edges != nil, q.rectangle != nil}
	if e := s.Box; q.edges != nil {
		copy(numbers[3:], []float64{float64(*e.South), float64(*e.West), float64(*e.North), float64(*e.East)})
	} else if r := q.rectangle; r != nil {
		copy(numbers[3:], []float64{float64(r.Width), float64(r.Height)})
	}
	for _, f := range numbers {
		dst = appendFloat(dst, f)
	}
	var bits byte
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	return q.filter.appendTo(append(dst, bits))
}
