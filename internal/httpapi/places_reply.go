package httpapi

import (
	"math"
	"net/http"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/jsonout"
	"nearby/internal/places"
)

// placeStyle is how a caller wants places written.
type placeStyle struct {
	datum   geo.Datum
	geoJSON bool
	// measured adds distance_m, and a unit adds distance.
	measured bool
	unit     geo.Meters
}

func (h *handlers) placeStyle(datum geo.Datum, format api.PlaceFormat) (s placeStyle, err error) {
	if s.geoJSON = format == api.PlaceFormatGeojson; format != "" && !format.Valid() {
		return s, fault.Field("format", "must be json or geojson")
	}
	s.datum, err = datum.Or(h.Places.Datum)
	return s, err
}

func unmeasured(list []places.Place) []places.Match {
	matches := make([]places.Match, len(list))
	for i, p := range list {
		matches[i].Place = p
	}
	return matches
}

func (s *placeStyle) reply(c echo.Context, build func([]byte) []byte) error {
	if s.geoJSON {
		return c.Blob(http.StatusOK, "application/geo+json", build(nil))
	}
	return replyAppended(c, build)
}

// replyOne writes an api.Place or an api.PlaceFeature.
func (s *placeStyle) replyOne(c echo.Context, p places.Place) error {
	return s.reply(c, func(b []byte) []byte { return s.append(b, places.Match{Place: p}) })
}

// replyPage writes an api.PlacePage or an api.PlaceFeatures.
func (s *placeStyle) replyPage(c echo.Context, matches []places.Match, next []byte, missing []string) error {
	return s.reply(c, func(b []byte) []byte {
		if s.geoJSON {
			b = append(b, `{"type":"FeatureCollection","features":[`...)
		} else {
			b = append(b, `{"places":[`...)
		}
		for i, m := range matches {
			if i > 0 {
				b = append(b, ',')
			}
			b = s.append(b, m)
		}
		lead := `],"missing":[`
		for _, id := range missing {
			b, lead = jsonout.String(append(b, lead...), id), ","
		}
		return append(appendCursor(append(b, ']'), next), '}')
	})
}

func (s *placeStyle) append(b []byte, m places.Match) []byte {
	if s.geoJSON {
		b = m.AppendProperties(m.AppendFeature(b, s.datum))
	} else {
		b = m.AppendJSON(append(b, '{'), s.datum)
	}
	b = append(append(append(b, `,"geohash":"`...), m.Point().Hash().Text(12)...), '"')
	if s.measured {
		b = jsonout.Number(append(b, `,"distance_m":`...), math.Round(float64(m.Distance)*1e3)/1e3)
	}
	if s.unit != 0 {
		b = jsonout.Number(append(b, `,"distance":`...), math.Round(float64(m.Distance/s.unit)*1e6)/1e6)
	}
	if s.geoJSON {
		b = append(b, '}')
	}
	return append(b, '}')
}
