package privacy

import (
	"slices"

	"nearby/internal/fault"
	"nearby/internal/geo"
)

// Buckets are the only distances that a search reports or filters by.
type Buckets struct {
	edges []geo.Meters
	ranks []geo.Rank
}

// Buckets returns the buckets of a valid configuration.
func (c Config) Buckets() Buckets {
	b := Buckets{edges: slices.Clone(c.BucketEdges)}
	for _, edge := range b.edges {
		b.ranks = append(b.ranks, edge.Rank())
	}
	return b
}

// Edges returns the buckets' upper edges, in rising order.
func (b *Buckets) Edges() []geo.Meters { return slices.Clone(b.edges) }

// Radius rounds a requested radius up to an edge, so that a filter tells no
// more than a bucket does. With no request it is the last edge.
func (b *Buckets) Radius(asked *geo.Meters) (geo.Meters, error) {
	last := b.edges[len(b.edges)-1]
	if asked == nil {
		return last, nil
	}
	if !(*asked >= 0 && *asked <= last) {
		return 0, fault.Field("radius_m", "must be from 0 to %.0f", last)
	}
	i, _ := slices.BinarySearch(b.edges, *asked)
	return b.edges[i], nil
}

// Of returns the upper edge of the bucket that holds a distance. An edge belongs
// to the bucket below it, and the last bucket takes whatever is left.
func (b *Buckets) Of(r geo.Rank) geo.Meters {
	i := 0
	for i < len(b.ranks)-1 && r > b.ranks[i] {
		i++
	}
	return b.edges[i]
}
