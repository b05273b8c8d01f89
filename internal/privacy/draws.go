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
	blocks [4][aes.BlockSize]byte
}

// Blocks escape to the heap through cipher.Block, so they are reused.
var drawsPool = sync.Pool{New: func() any { return new(draws) }}

func (k *Keys) drawKey(label string) cipher.Block { return newAES(k.derive("cloak/" + label)) }

func openDraws(key cipher.Block, id person.ID) *draws {
	d := drawsPool.Get().(*draws)
	d.key, d.person = key, [aes.BlockSize]byte{}
	copy(d.person[:], id[:])
	key.Encrypt(d.person[:], d.person[:])
	return d
}

func (d *draws) close() { drawsPool.Put(d) }

// purpose keeps apart the draws of the cloak's three steps.
type purpose uint32

const (
	forShift purpose = iota
	forSite
	forJitter
)

// cell names a cell of a lattice.
type cell struct{ row, col int32 }

// label writes what is to be drawn into a block, and words then draws it. They are
// apart so that several draws can be under way in the processor at once.
func (d *draws) label(block int, use purpose, a, b, c int32) {
	le := binary.LittleEndian
	le.PutUint64(d.blocks[block][:], le.Uint64(d.person[:])^(uint64(use)|uint64(uint32(a))<<32))
	le.PutUint64(d.blocks[block][8:], le.Uint64(d.person[8:])^(uint64(uint32(b))|uint64(uint32(c))<<32))
}

func (d *draws) words(block int) (w0, w1, w2 uint32) {
	bits, le := &d.blocks[block], binary.LittleEndian
	d.key.Encrypt(bits[:], bits[:])
	return le.Uint32(bits[:]), le.Uint32(bits[4:]), le.Uint32(bits[8:])
}

// uniform returns a cell's site, as two numbers that are strictly between 0 and 1.
func (d *draws) uniform(at cell) (u, v float64) {
	d.label(0, forSite, at.row, at.col, 0)
	a, b, _ := d.words(0)
	return (float64(a) + 0.5) / (1 << 32), (float64(b) + 0.5) / (1 << 32)
}

// cut is the greatest length of an offset, in standard deviations. A longer one
// is drawn again: clamping would pile offsets up on a circle around the person.
const cut = 3

// gaussian2 returns a cell's jitter: a standard Gaussian offset in the plane, cut.
func (d *draws) gaussian2(at cell) (x, y float64) {
	for attempt := int32(0); ; attempt++ {
		d.label(0, forJitter, at.row, at.col, attempt)
		a, b, _ := d.words(0)
		if x, y = gaussian(a), gaussian(b); x*x+y*y <= cut*cut {
			return x, y
		}
	}
}

// quantiles cut the standard Gaussian into equally likely slices.
var quantiles = func() (q [1024]float64) {
	for i := range q {
		q[i] = math.Sqrt2 * math.Erfinv((2*float64(i)+1)/float64(len(q))-1)
	}
	return q
}()

// gaussian turns random bits into a standard Gaussian number. Summing three
// slices smooths their steps and restores the tails, at a fraction of the cost of a logarithm.
func gaussian(bits uint32) float64 {
	const invSqrt3 = 0.5773502691896258
	return (quantiles[bits&1023] + quantiles[bits>>10&1023] + quantiles[bits>>20&1023]) * invSqrt3
}
