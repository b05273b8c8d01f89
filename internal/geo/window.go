package geo

import "math"

// Window is a rectangle of hashes, which costs less to test than a distance.
type Window struct{ row, col, rows, cols uint32 }

// Window returns one that holds every hash of at most the given rank. For a circle
// that is large or near a pole, that is the globe.
func (o *Origin) Window(r Rank) Window {
	// The chord is at least the arc's sine. Below a half, an arcsine adds under 5%.
	chord := 2 * math.Sqrt(float64(max(r, 0)))
	if !(chord < o.cosLat/2) {
		return Window{rows: math.MaxUint32, cols: math.MaxUint32}
	}
	rows, cols := uint32(chord*(1.05/(2*halfRow)))+1, uint32(chord/o.cosLat*(1.05/(2*halfCol)))+1
	return Window{o.at.row - rows, o.at.col - cols, 2 * rows, 2 * cols}
}

// Count returns 1 for a hash in the window and 0 for any other, without a branch.
func (w Window) Count(h Hash) int {
	outside := (uint64(w.rows) - uint64(h.row-w.row)) | (uint64(w.cols) - uint64(h.col-w.col))
	return int(^outside >> 63)
}
