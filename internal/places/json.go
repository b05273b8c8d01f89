package places

import (
	"math"

	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/jsonout"
)

// Document is a place as JSON gives it. Place.AppendJSON writes one.
type Document struct {
	ID             string           `json:"id"`
	Name           string           `json:"name"`
	Lat            *geo.Degrees     `json:"lat"`
	Lon            *geo.Degrees     `json:"lon"`
	DeliveryRadius geo.Meters       `json:"delivery_radius_m"`
	Attributes     map[string]Value `json:"attributes"`
	Datum          geo.Datum        `json:"datum"`
}

// Place checks a document, which is in the given datum unless it declares another.
func (d *Document) Place(datum geo.Datum) (Place, error) {
	datum, err := d.Datum.Or(datum)
	if err != nil {
		return Place{}, err
	}
	point, err := geo.RequirePoint(d.Lat, d.Lon)
	if err != nil {
		return Place{}, err
	}
	attributes := make([]Attribute, 0, len(d.Attributes))
	for name, value := range d.Attributes {
		attributes = append(attributes, Attribute{name, value})
	}
	return New(Draft{d.ID, d.Name, datum.ToWGS84(point), d.DeliveryRadius, attributes})
}

// AppendJSON appends the members of the place's Document, without its braces, so
// that the caller can add more.
func (p Place) AppendJSON(dst []byte, datum geo.Datum) []byte {
	at := p.PointIn(datum)
	dst = jsonout.String(append(dst, `"id":`...), p.ID())
	dst = jsonout.Number(append(dst, `,"lat":`...), float64(at.Lat()))
	dst = jsonout.Number(append(dst, `,"lon":`...), float64(at.Lon()))
	return p.AppendProperties(append(dst, ','))
}

// AppendProperties is AppendJSON without the id and coordinates.
func (p Place) AppendProperties(dst []byte) []byte {
	dst = jsonout.String(append(dst, `"name":`...), p.Name())
	if radius := p.DeliveryRadius(); radius > 0 {
		dst = jsonout.Number(append(dst, `,"delivery_radius_m":`...), float64(radius))
	}
	dst = append(dst, `,"attributes":{`...)
	start := len(dst)
	for name, value := range p.Attributes() {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = append(append(jsonout.String(dst, name), ':'), value.json...)
	}
	return append(dst, '}')
}

// AppendFeature appends the start of a GeoJSON feature. The caller adds the
// members of its properties, and then "}}".
func (p Place) AppendFeature(dst []byte, datum geo.Datum) []byte {
	at := p.PointIn(datum)
	dst = jsonout.String(append(dst, `{"type":"Feature","id":`...), p.ID())
	dst = jsonout.Number(append(dst, `,"geometry":{"type":"Point","coordinates":[`...), float64(at.Lon()))
	dst = jsonout.Number(append(dst, ','), float64(at.Lat()))
	return append(dst, `]},"properties":{`...)
}

// PointIn returns the place's point in a datum. A converted point is rounded to a
// tenth of a millimetre, which gives back the digits that it was saved with.
func (p Place) PointIn(datum geo.Datum) geo.Point {
	stored := p.Point()
	at := datum.FromWGS84(stored)
	if at == stored {
		return at
	}
	round := func(d geo.Degrees) geo.Degrees { return geo.Degrees(math.Round(float64(d)*1e9) / 1e9) }
	return geo.Wrap(round(at.Lat()), round(at.Lon()))
}

// within puts a field's error under the object that holds the field.
func within(object string, err error) error {
	e := *fault.From(err)
	if e.Field == "" {
		e.Message = object + ": " + e.Message
	} else {
		e.Field, e.Message = object+"."+e.Field, object+"."+e.Message
	}
	return &e
}
