package abuse

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"nearby/internal/geo"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

const benchPresent, benchCallers = 1_000_000, 50_000

// spread is a quick idOf.
func spread(n int) (id person.ID) {
	binary.LittleEndian.PutUint64(id[4:], rand.NewPCG(uint64(n), 1).Uint64())
	return id
}

func moveTo(w *world, to geo.Point) people.Move {
	return people.Move{To: w.deps.Cloak.Person(idOf(0), privacy.FixAt(to), privacy.Standard), Accuracy: 10, TakenAt: w.now, Now: w.now}
}

// crowded returns a world in which a million people have a trail, and some of them.
func crowded(b *testing.B) (w *world, callers []person.ID) {
	w = newWorld(b, 1)
	move := moveTo(w, berlin)
	for n := range benchPresent {
		move.ID = spread(n)
		_, _ = w.Moved(b.Context(), move)
		if n%(benchPresent/benchCallers) == 0 {
			callers = append(callers, move.ID)
		}
	}
	rand.Shuffle(len(callers), func(i, j int) { callers[i], callers[j] = callers[j], callers[i] })
	b.ReportAllocs()
	return w, callers
}

// BenchmarkSearched includes the merge, at the pace of 80,000 searches a second.
func BenchmarkSearched(b *testing.B) {
	w, callers := crowded(b)
	hits, from := strangers(20), moveTo(w, berlin).To
	search := func(n int) {
		if w.Searched(callers[n%benchCallers], from, hits, w.now); n%20_000 == 0 {
			w.merge()
		}
	}
	for n := range 2 * benchCallers {
		search(n)
	}
	for n := 0; b.Loop(); n++ {
		search(n)
	}
}

// BenchmarkMoved takes each caller to another cloaked point once a minute.
func BenchmarkMoved(b *testing.B) {
	w, callers := crowded(b)
	moves := [...]people.Move{moveTo(w, berlin.Offset(700, 0)), moveTo(w, berlin)}
	ctx := b.Context()
	for n := 0; b.Loop(); n++ {
		if n%benchCallers == 0 {
			w.wait(time.Minute)
		}
		move := moves[n/benchCallers%2]
		move.ID, move.TakenAt, move.Now = callers[n%benchCallers], w.now, w.now
		_, _ = w.Moved(ctx, move)
	}
}
