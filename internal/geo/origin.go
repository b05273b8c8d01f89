package geo

import "math"

// Rank orders distances without inverse trigonometry. It is the haversine of
// the arc: 0 at the origin and 1 at its antipode.
type Rank float64

// Rank returns the rank of a distance. Past the antipode it is above every point's.
func (m Meters) Rank() Rank {
	if m >= Antipode {
		return 2
	}
	s := sine(float64(m / (2 * EarthRadius)))
	return Rank(s * s)
}

// Meters returns the distance that has this rank.
func (r Rank) Meters() Meters {
	return 2 * EarthRadius * Meters(math.Asin(math.Sqrt(min(1, max(0, float64(r))))))
}

// Origin measures from one hash to many hashes and cells.
type Origin struct {
	at             Hash
	sinLat, cosLat float64
}

const (
	halfRow = math.Pi / steps / 2 // half of a row's height, in radians
	halfCol = math.Pi / steps
	// Below this angle in radians, two terms of a series give a sine to 1e-12.
	smallAngle = 1.0 / 512
	// slack keeps a cell's bounds clear of the rounding in its members' ranks.
	slack = 1e-9
)

// NewOrigin prepares to measure from h.
func NewOrigin(h Hash) Origin {
	sin, cos := math.Sincos(h.Point().lat.radians())
	return Origin{h, sin, cos}
}

// Hash returns where the origin is.
func (o *Origin) Hash() Hash { return o.at }

// Rank returns the rank of the distance to h.
func (o *Origin) Rank(h Hash) Rank {
	north := float64(int64(h.row)-int64(o.at.row)) * halfRow
	east := float64(int32(h.col-o.at.col)) * halfCol
	n2, e2 := north*north, east*east
	if n2+e2 > smallAngle*smallAngle {
		north, east = math.Sin(north), math.Sin(east)
		return Rank(north*north + o.cosLat*o.cosRow(h.row)*east*east)
	}
	n2 -= n2 * n2 * (1.0 / 3)
	cosLat := o.cosLat*(1-2*n2) - o.sinLat*north*(2-n2*(4.0/3))
	return Rank(n2 + o.cosLat*cosLat*(e2-e2*e2*(1.0/3)))
}

// Nearest returns a rank that no hash in the cell is below.
func (o *Origin) Nearest(c Cell) Rank {
	last := c.Last()
	rows := max(int64(c.first.row)-int64(o.at.row), int64(o.at.row)-int64(last.row), 0)
	north := sine(float64(rows) * halfRow)
	rank := north * north
	if o.at.col-c.first.col > c.span() {
		east := sine(float64(min(c.first.col-o.at.col, o.at.col-last.col)) * halfCol)
		poleward := last.row
		if c.first.row < steps/2 {
			poleward = c.first.row
		}
		rank += o.cosLat * o.cosRow(poleward) * east * east
	}
	return Rank(rank * (1 - slack))
}

// Farthest returns a rank that no hash in the cell is above.
func (o *Origin) Farthest(c Cell) Rank {
	last := c.Last()
	north := sine(float64(max(int64(last.row)-int64(o.at.row), int64(o.at.row)-int64(c.first.row))) * halfRow)
	east := 1.0
	if opposite := o.at.col + steps/2; opposite-c.first.col > c.span() {
		east = sine(float64(steps/2-min(c.first.col-opposite, opposite-last.col)) * halfCol)
	}
	widest := o.cosRow(min(max(steps/2, c.first.row), last.row))
	return Rank((north*north + o.cosLat*widest*east*east) * (1 + slack))
}

// Area returns the rank of a circle about as large as the cell. A rank is the
// share of the globe that its circle covers.
func (o *Origin) Area(c Cell) Rank {
	side := (float64(c.span()) + 1) / steps
	return Rank(side * side * o.cosRow(c.first.row+c.span()/2) * math.Pi / 2)
}

// cosRow returns the cosine of a row's latitude.
func (o *Origin) cosRow(row uint32) float64 {
	d := float64(int64(row)-int64(o.at.row)) * (2 * halfRow)
	if d2 := d * d; d2 < smallAngle*smallAngle {
		return o.cosLat*(1-d2*(0.5-d2*(1.0/24))) - o.sinLat*d*(1-d2*(1.0/6))
	}
	return math.Sin((float64(min(row, ^row)) + 0.5) * (2 * halfRow))
}

// sine is math.Sin for an angle that is not negative, and is usually small.
func sine(x float64) float64 {
	if x < smallAngle {
		return x - x*x*x*(1.0/6)
	}
	return math.Sin(x)
}
