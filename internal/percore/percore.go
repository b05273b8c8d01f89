// Package percore spreads a value that every request writes over the cores, so
// that its cache line does not pass from one to the next.
package percore

import (
	"iter"
	"sync"
	"sync/atomic"
)

const stripes = 32

// Stripe picks one copy of a Striped value. Cores seldom share one, but may, so
// each copy must be safe for concurrent use.
type Stripe uint8

var dealt atomic.Uint32

// A pool gives each core back what it last put in.
var pool = sync.Pool{New: func() any { return Stripe(dealt.Add(1) % stripes) }}

// Mine returns the stripe of the core that the caller is on.
func Mine() Stripe {
	stripe := pool.Get()
	pool.Put(stripe)
	return stripe.(Stripe)
}

// Striped holds a T for each stripe, each on cache lines of its own.
type Striped[T any] struct {
	copies [stripes]struct {
		_     [64]byte
		value T
	}
	_ [64]byte
}

// At returns one stripe's copy.
func (s *Striped[T]) At(stripe Stripe) *T { return &s.copies[stripe%stripes].value }

// All yields every copy.
func (s *Striped[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range s.copies {
			if !yield(&s.copies[i].value) {
				return
			}
		}
	}
}
