package geo

import "nearby/internal/fault"

// Datum is the system that a pair of coordinates is written in. It is always
// declared, never guessed. The zero value means that none was declared.
type Datum string

// The datums, all in degrees.
const (
	WGS84 Datum = "wgs84"
	GCJ02 Datum = "gcj02"
	BD09  Datum = "bd09"
)

// Or returns the datum, or the deployment's own if none was declared. It
// refuses a name that it does not know.
func (d Datum) Or(fallback Datum) (Datum, error) {
	switch d {
	case "":
		return fallback, nil
	case WGS84, GCJ02, BD09:
		return d, nil
	}
	return "", fault.Field("datum", "must be wgs84, gcj02 or bd09")
}
