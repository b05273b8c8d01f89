package geo

// Hash is a 64-bit geohash, which places a point within a centimetre. It is
// held as its two halves, because distances need them apart.
type Hash struct{ row, col uint32 }

// MaxLevel is the level of a cell that holds one hash.
const MaxLevel = 32

const steps = 1 << MaxLevel

// Hash returns the point's geohash. The north pole and 180 degrees east fall in
// the last row and column.
func (p Point) Hash() Hash {
	return Hash{
		row: uint32(min(float64(p.lat+90)/180*steps, steps-1)),
		col: uint32(min(float64(p.lon+180)/360*steps, steps-1)),
	}
}

// HashFromBits is the inverse of Bits.
func HashFromBits(bits uint64) Hash { return Hash{row: squash(bits), col: squash(bits >> 1)} }

// Bits returns the standard interleaved form, whose order is geohash order.
func (h Hash) Bits() uint64 { return spread(h.col)<<1 | spread(h.row) }

// Point returns the centre of the hash.
func (h Hash) Point() Point {
	return Point{(Degrees(h.row)+0.5)*180/steps - 90, (Degrees(h.col)+0.5)*360/steps - 180}
}

// Text returns the standard base-32 geohash, of at most 12 characters.
func (h Hash) Text(length int) string {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	text, bits := make([]byte, min(length, 12)), h.Bits()
	for i := range text {
		text[i] = alphabet[bits>>(59-5*i)&31]
	}
	return string(text)
}

// Quadrant returns which child of its cell at the given level holds the hash.
func (h Hash) Quadrant(level int) int {
	shift := uint(MaxLevel-1-level) % MaxLevel
	return int(h.col>>shift&1<<1 | h.row>>shift&1)
}

// Cell returns the cell at the given level that holds the hash.
func (h Hash) Cell(level int) Cell {
	c := Cell{level: uint32(level)}
	c.first = Hash{h.row &^ c.span(), h.col &^ c.span()}
	return c
}

// Cell is a geohash prefix of two bits a level. The zero value is the globe.
type Cell struct {
	first Hash
	level uint32
}

// Level returns how many times the globe was quartered to give the cell.
func (c Cell) Level() int { return int(c.level) }

// First returns the cell's lowest hash, at its south-west corner.
func (c Cell) First() Hash { return c.first }

// Last returns the cell's highest hash, at its north-east corner.
func (c Cell) Last() Hash { return Hash{c.first.row | c.span(), c.first.col | c.span()} }

// Child returns one of the cell's four quarters, numbered in geohash order. A
// cell at MaxLevel is its own child.
func (c Cell) Child(quadrant int) Cell {
	if c.level == MaxLevel {
		return c
	}
	half := c.span()>>1 + 1
	return Cell{Hash{c.first.row + half*uint32(quadrant&1), c.first.col + half*uint32(quadrant>>1)}, c.level + 1}
}

// span is the number of rows or columns after the first.
func (c Cell) span() uint32 { return uint32(uint64(steps-1) >> (c.level & 63)) }

func spread(half uint32) uint64 {
	x := uint64(half)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & 0x5555555555555555
}

func squash(x uint64) uint32 {
	x &= 0x5555555555555555
	x = (x | x>>1) & 0x3333333333333333
	x = (x | x>>2) & 0x0f0f0f0f0f0f0f0f
	x = (x | x>>4) & 0x00ff00ff00ff00ff
	x = (x | x>>8) & 0x0000ffff0000ffff
	return uint32(x | x>>16)
}
