package privacy

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"math"
	"sync"

	"nearby/internal/person"
)

// draws is one person's secret random function: AES-256 CBC-MAC over exactly two
// blocks, their id and then a label. At a fixed length that is a PRF.
type draws struct {
	key    cipher.Block
	person [aes.BlockSize]byte
	block  [aes.BlockSize]byte
}

// Blocks escape to the heap through cipher.Block, so they are reused.
var drawsPool = sync.Pool{New: func() any { return new(draws) }}

func (k *Keys) drawKey(label string) cipher.Block {
	key := k.derive("cloak/" + label)
	block, err := aes.NewCipher(key[:])
	if err != nil {
		panic(err) // only the key's length can be wrong
	}
	return block
}

func openDraws(key cipher.Block, id person.ID) *draws {
	d := drawsPool.Get().(*draws)
	d.key, d.person = key, [aes.BlockSize]byte{}
	copy(d.person[:], id[:])
	key.Encrypt(d.person[:], d.person[:])
	return d
}

func (d *draws) close() { drawsPool.Put(d) }

// purpose keeps apart the draws that are made for one cell.
type purpose uint32

const (
	forShift purpose = iota
	forSite
	forJitter
)

// cell names a cell of a lattice.
type cell struct{ row, col int32 }

// uniform returns four numbers that are strictly between 0 and 1.
func (d *draws) uniform(use purpose, at cell, attempt uint32) (a, b, c, e float64) {
	le := binary.LittleEndian
	le.PutUint64(d.block[:], le.Uint64(d.person[:])^(uint64(use)|uint64(attempt)<<32))
	le.PutUint64(d.block[8:], le.Uint64(d.person[8:])^(uint64(uint32(at.row))|uint64(uint32(at.col))<<32))
	d.key.Encrypt(d.block[:], d.block[:])
	unit := func(i int) float64 { return (float64(le.Uint32(d.block[i:])) + 0.5) / (1 << 32) }
	return unit(0), unit(4), unit(8), unit(12)
}

// cut is the greatest length of an offset, in standard deviations. A longer one
// is drawn again: clamping would pile offsets up on a circle around the person.
const cut = 3

// gaussian2 returns a standard Gaussian offset in the plane.
func (d *draws) gaussian2(use purpose, at cell) (x, y float64) {
	for attempt := uint32(0); ; attempt++ {
		u, turn, _, _ := d.uniform(use, at, attempt)
		if x, y = boxMuller(u, turn); x*x+y*y <= cut*cut {
			return x, y
		}
	}
}

// gaussian3 returns a standard Gaussian offset in space.
func (d *draws) gaussian3(use purpose, at cell) (x, y, z float64) {
	for attempt := uint32(0); ; attempt++ {
		u, turn, v, tilt := d.uniform(use, at, attempt)
		x, y = boxMuller(u, turn)
		if z, _ = boxMuller(v, tilt); x*x+y*y+z*z <= cut*cut {
			return x, y, z
		}
	}
}

func boxMuller(u, turn float64) (x, y float64) {
	length := math.Sqrt(-2 * math.Log(u))
	sin, cos := math.Sincos(2 * math.Pi * turn)
	return length * cos, length * sin
}
