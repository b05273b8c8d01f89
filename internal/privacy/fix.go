package privacy

import (
	"encoding/binary"
	"math"

	"nearby/internal/fault"
	"nearby/internal/geo"
)

// Reading is a position as a phone reports it, before any check.
type Reading struct {
	Lat, Lon *geo.Degrees
	// Accuracy is zero when the phone does not know it.
	Accuracy geo.Meters
	// Datum is the request's, or else the deployment's.
	Datum  geo.Datum
	Mocked bool
}

// Fix is a person's exact position on WGS-84. It holds no pointers, and prints
// as a placeholder. The zero value is no position.
type Fix struct {
	redacted
	point    geo.Point
	accuracy float32
	mocked   bool
}

// nullIsland is how close to (0, 0) a failed SDK reports, about 11 m.
const nullIsland = 1e-4

// NewFix checks a reading and converts it to WGS-84.
func NewFix(r Reading) (Fix, error) {
	p, err := geo.RequirePoint(r.Lat, r.Lon)
	if err != nil {
		return Fix{}, err
	}
	if max(p.Lat(), -p.Lat(), p.Lon(), -p.Lon()) < nullIsland {
		return Fix{}, fault.Field("lat", "and lon are both zero, which is how location services report a failure")
	}
	if !(r.Accuracy >= 0) {
		return Fix{}, fault.Field("accuracy_m", "is negative, which is how a phone marks a fix as invalid")
	}
	datum, err := r.Datum.Or(geo.WGS84)
	if err != nil {
		return Fix{}, err
	}
	return Fix{point: datum.ToWGS84(p), accuracy: float32(min(r.Accuracy, geo.Antipode)), mocked: r.Mocked}, nil
}

// FixAt returns the fix of a simulated person who stands at p.
func FixAt(p geo.Point) Fix { return Fix{point: p} }

// Reveal returns the exact position. It is for the person themself, and for a
// courier's dispatcher and share holder. Nothing else may be computed from it.
func (f Fix) Reveal() geo.Point { return f.point }

// Accuracy returns the radius that the phone claimed, or zero if it gave none.
func (f Fix) Accuracy() geo.Meters { return geo.Meters(f.accuracy) }

// Mocked reports whether the phone said that the fix was simulated.
func (f Fix) Mocked() bool { return f.mocked }

const fixSize = 8 + 8 + 4 + 1

// SealFix seals a fix together with other bytes. It is the only way for a fix
// to leave the process.
func (s *Sealer) SealFix(f Fix, rest, owner []byte) []byte {
	plain := make([]byte, fixSize, fixSize+len(rest))
	binary.BigEndian.PutUint64(plain, math.Float64bits(float64(f.point.Lat())))
	binary.BigEndian.PutUint64(plain[8:], math.Float64bits(float64(f.point.Lon())))
	binary.BigEndian.PutUint32(plain[16:], math.Float32bits(f.accuracy))
	if f.mocked {
		plain[20] = 1
	}
	return s.Seal(nil, append(plain, rest...), owner)
}

// OpenFix is the inverse of SealFix.
func (s *Sealer) OpenFix(sealed, owner []byte) (f Fix, rest []byte, err error) {
	plain, err := s.Open(nil, sealed, owner)
	if err != nil || len(plain) < fixSize {
		return Fix{}, nil, ErrSeal
	}
	lat := math.Float64frombits(binary.BigEndian.Uint64(plain))
	lon := math.Float64frombits(binary.BigEndian.Uint64(plain[8:]))
	return Fix{
		point:    geo.Wrap(geo.Degrees(lat), geo.Degrees(lon)),
		accuracy: math.Float32frombits(binary.BigEndian.Uint32(plain[16:])),
		mocked:   plain[20] == 1,
	}, plain[fixSize:], nil
}
