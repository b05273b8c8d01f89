package audit

import (
	"cmp"
	"slices"

	"nearby/internal/geo"
	"nearby/internal/privacy"
)

// actor is one of the three accounts in a scene.
type actor int

const (
	target actor = iota
	accomplice
	viewer
	actors
)

// row is a line of a search's results. The distance is a bucket's upper edge,
// unless the service gives exact ones.
type row struct {
	who      actor
	distance float64
}

// scene is a service, as a stalker with two accounts can use it.
type scene interface {
	// move reports an account's position.
	move(who actor, to vec)
	// search lists who is within a radius of the viewer, in the service's order.
	search(radius float64) []row
	// interrupt makes the target vanish and return, in the nth way there is.
	interrupt(n int)
}

// modelScene is the usual service around one of the usual schemes: it sorts and
// filters by the distance to the published point.
type modelScene struct {
	exact   bool
	buckets privacy.Buckets
	publish [viewer]publisher
	at      map[actor]vec
}

func newModelScene(s scheme, r *resident, buckets privacy.Buckets) *modelScene {
	return &modelScene{s.exact, buckets, [viewer]publisher{s.open(r), s.open(r)}, map[actor]vec{}}
}

func (m *modelScene) move(who actor, to vec) {
	if who != viewer {
		to = m.publish[who](to)
	}
	m.at[who] = to
}

func (m *modelScene) search(radius float64) (rows []row) {
	for who := range viewer {
		if at, present := m.at[who]; present && (at-m.at[viewer]).length() <= radius {
			rows = append(rows, row{who, (at - m.at[viewer]).length()})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.distance, b.distance) })
	if !m.exact {
		for i := range rows {
			rows[i].distance = float64(m.buckets.Of(geo.Meters(rows[i].distance).Rank()))
		}
	}
	return rows
}

func (m *modelScene) interrupt(int) { delete(m.at, target) }
