package privacy

import (
	"math"

	"nearby/internal/geo"
)

// lattice cuts the globe into rows of equal height, and each row into a whole
// number of cells that are about as wide as they are high. So cells keep their
// size at every latitude, and meet at 180 degrees and at the poles.
type lattice struct {
	height  float64 // in radians
	columns []int32 // for each row, from the south
}

func newLattice(side geo.Meters) lattice {
	rows := int(math.Ceil(float64(geo.Antipode / side)))
	l := lattice{height: math.Pi / float64(rows), columns: make([]int32, rows)}
	for row := range l.columns {
		girth := math.Sin((float64(row) + 0.5) * l.height)
		// The margin keeps a whole number from rounding either way on different processors.
		l.columns[row] = int32(math.Ceil(2*float64(rows)*girth - 1e-6))
	}
	return l
}

// bearings is a place on the unit sphere, in radians.
type bearings struct{ lat, lon, cosLat, sinLat float64 }

// site is a person's secret point in one cell.
type site struct {
	cell     cell
	lat, lon float64
}

// snap returns the person's site that is nearest to p.
func (l *lattice) snap(d *draws, p bearings) site {
	s := siteSearch{lattice: l, draws: d, from: p, chord2: math.Inf(1)}
	own := min(int((p.lat+math.Pi/2)/l.height), len(l.columns)-1)
	s.scanRow(own)
	// The site in p's own cell is within a diagonal, so no row further out can win.
	for _, step := range [...]int{-1, 1, -2, 2} {
		if row := own + step; row >= 0 && row < len(l.columns) {
			s.scanRow(row)
		}
	}
	return s.best
}

// within returns how far up and across its cell a site is. Cells taper towards
// a pole, so an even spread over the ground favours their wider end.
func (l *lattice) within(d *draws, at cell) (north, east float64) {
	u, east := d.uniform(at)
	bottom, top := float64(at.row), float64(at.row+1)
	if rows := float64(len(l.columns)); top > rows/2 {
		bottom, top = rows-bottom, rows-top
	}
	return u * (bottom + top) / (bottom + math.Sqrt(bottom*bottom+u*(top*top-bottom*bottom))), east
}

// siteSearch draws only the sites of cells that could beat the best so far.
type siteSearch struct {
	*lattice
	draws  *draws
	from   bearings
	best   site
	chord2 float64 // squared, from the origin to best
}

func (s *siteSearch) scanRow(row int) {
	south := float64(row)*s.height - math.Pi/2
	rise := chord(max(south-s.from.lat, s.from.lat-south-s.height, 0))
	if rise*rise >= s.chord2 {
		return
	}
	columns := s.columns[row]
	width := 2 * math.Pi / float64(columns)
	across := (s.from.lon + math.Pi) / width
	own := int32(across)
	narrowest := s.from.cosLat * max(0, min(s.cos(south), s.cos(south+s.height)))
	try := func(col int32, gap float64) bool {
		if run := chord(gap * width); rise*rise+narrowest*run*run >= s.chord2 {
			return false
		}
		at := cell{int32(row), col}
		if col < 0 || col >= columns {
			at.col = (col + columns) % columns
		}
		north, east := s.within(s.draws, at)
		lat := south + north*s.height
		up, run := chord(lat-s.from.lat), chord((float64(col)+east-across)*width)
		if chord2 := up*up + s.from.cosLat*s.cos(lat)*run*run; chord2 < s.chord2 {
			s.best, s.chord2 = site{at, lat, (float64(at.col)+east)*width - math.Pi}, chord2
		}
		return true
	}
	try(own, 0)
	east, west := true, true
	for step := int32(1); (east || west) && step <= columns/2+1; step++ {
		east = east && try(own+step, float64(own+step)-across)
		west = west && try(own-step, across-float64(own-step+1))
	}
}

// cos returns the cosine of a latitude that is within a few rows of the origin's.
func (s *siteSearch) cos(lat float64) float64 {
	d := lat - s.from.lat
	return s.from.cosLat*(1-d*d*0.5) - s.from.sinLat*d*(1-d*d*(1.0/6))
}

// chord returns the straight length across an arc of the unit circle.
func chord(arc float64) float64 {
	if arc*arc < 1e-4 {
		return arc - arc*arc*arc*(1.0/24)
	}
	return 2 * math.Sin(arc/2)
}
