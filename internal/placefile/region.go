package placefile

import (
	"errors"

	"nearby/internal/geo"
)

// region counts a file's points by degree, to tell a swapped row whose latitude
// is in range all the same, as in most of Europe.
type region struct {
	counts [181][361]uint32
	total  uint32
	// home is where most points are. It is nil for a file that is spread wider.
	home *geo.Box
	// Only a point beyond this box is doubted.
	outskirts geo.Box
}

const homeRadius = 10 // degrees

var (
	errNullIsland = errors.New("lat and lon are both 0, which stands for a missing position; --keep-outliers accepts it")
	errSwapped    = errors.New("lat and lon look swapped: the place is far from the rest, and would be among them " +
		"the other way round; --keep-outliers accepts it")
	errShifted = errors.New("the row has more or fewer cells than most, and the place is far from the rest, so its cells " +
		"may be in the wrong columns; --keep-outliers accepts it")
)

func (r *region) add(p geo.Point) {
	r.counts[int(p.Lat()+90)][int(p.Lon()+180)]++
	r.total++
}

// around counts the points within some degrees of p.
func (r *region) around(p geo.Point, degrees int) (count uint32) {
	row, col := int(p.Lat()+90), int(p.Lon()+180)
	for i := max(0, row-degrees); i <= min(180, row+degrees); i++ {
		for _, n := range r.counts[i][max(0, col-degrees):min(361, col+degrees+1)] {
			count += n
		}
	}
	return count
}

// settle finds the file's home, around its median latitude and longitude.
func (r *region) settle() {
	var rows, cols [361]uint32
	for row := range r.counts {
		for col, n := range &r.counts[row] {
			rows[row] += n
			cols[col] += n
		}
	}
	median := func(counts []uint32) (at geo.Degrees) {
		for below := counts[0]; below*2 < r.total; below += counts[int(at)] {
			at++
		}
		return at
	}
	middle := geo.Wrap(median(rows[:])-90, median(cols[:])-180)
	if near := r.around(middle, homeRadius); near >= 3 && near >= r.total*3/4 {
		box, _ := geo.NewBox(middle.Lat(), middle.Lon(), middle.Lat(), middle.Lon()) // a point is a valid box
		r.home, r.outskirts = new(box.Grow(homeRadius)), box.Grow(homeRadius*1.5)
	}
}

// doubt returns why a valid point is probably a mistake.
func (r *region) doubt(p geo.Point, ragged bool) error {
	if p == (geo.Point{}) {
		return errNullIsland
	}
	if ragged && r.total > 0 && r.around(p, 0) == 0 && r.around(p, homeRadius) == 0 {
		return errShifted
	}
	if r.home == nil || r.outskirts.Contains(p) {
		return nil
	}
	if swapped, err := geo.NewPoint(p.Lon(), p.Lat()); err == nil && r.home.Contains(swapped) && r.around(swapped, 3) > 0 {
		return errSwapped
	}
	return nil
}
