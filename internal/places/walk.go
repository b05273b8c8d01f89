package places

import (
	"cmp"
	"slices"

	"nearby/internal/geo"
	"nearby/internal/spatial"
)

// margin is the most by which the index can misjudge a distance. It measures
// between geohashes, and loses digits toward the antipode.
func margin(distance geo.Meters) geo.Meters { return 0.02 + distance*1e-7 }

// datumShift is more than any datum moves a point.
const datumShift geo.Degrees = 0.03

// spare is how many false hits a page can afford when the index alone picks them.
const spare = 3

// walk is one search of a collection.
type walk struct {
	*query
	in *collection
	// tiers and freed are as they were when the walk began.
	tiers [len(reaches)]*spatial.Index
	freed int
	page  *Page
	from  geo.Origin
	// Entries that rank below sure are within the radius, whatever their exact point.
	sure geo.Rank
	// No place outside bounds, or of the current tier beyond reach, can match.
	bounds *geo.Box
	reach  geo.Rank
}

// search returns where the page ends, if more follow.
func (c *collection) search(q *query, after spatial.Position, page *Page) (last spatial.Position, more bool) {
	w := walk{query: q, in: c, page: page, from: geo.NewOrigin(q.origin.Hash())}
	w.sure = max(0, q.radius-margin(q.radius)).Rank()
	if q.rectangle != nil {
		q.rectangle.Center = q.origin
		w.bounds = new(q.rectangle.Bounds())
	} else if w.bounds = q.edges; q.edges != nil && q.datum != geo.WGS84 {
		w.bounds = new(q.edges.Grow(datumShift))
	}
	c.mu.RLock()
	sieve := c.labels.sieve(q.filter)
	w.tiers, w.freed = c.tiers, c.arena.freed
	c.mu.RUnlock()
	ask := spatial.Query{
		Origin: q.origin.Hash(), Within: (q.radius + margin(q.radius)).Rank(), Farthest: q.farthest,
		After: after, Need: sieve.Need, Limit: q.limit + 1, // one more shows whether there is another page
	}
	if w.bounds != nil || q.delivers {
		ask.Region = w.touches
	}

	// Reading a place misses the cache. Where the index is nearly always right by
	// itself, the places are read afterwards, all at once, so that the misses overlap.
	page.Matches = page.Matches[:0]
	settled := sieve.empty
	if !settled && !sieve.loose && ask.Region == nil {
		hopeful := ask
		hopeful.Limit += min(len(q.filter), 1) * spare
		last, more, settled = w.fill(hopeful)
	}
	for !settled {
		ask.Accept = w.acceptsEntry
		last, more, settled = w.fill(ask)
	}

	for i := range page.Matches {
		page.Matches[i].Distance = geo.Distance(q.origin, page.Matches[i].Point())
	}
	// Places within a centimetre of a tie may be the other way round once measured exactly.
	slices.SortStableFunc(page.Matches, func(a, b Match) int {
		if q.farthest {
			a, b = b, a
		}
		return cmp.Compare(a.Distance, b.Distance)
	})
	return last, more
}

// fill asks each tier's index. The page is not settled if false hits crowded out true ones.
func (w *walk) fill(ask spatial.Query) (last spatial.Position, more, settled bool) {
	w.page.found.Reset(ask)
	for tier, index := range &w.tiers {
		if index != nil && (tier > 0 || !w.delivers) {
			w.reach = (reaches[tier] + margin(reaches[tier])).Rank()
			index.Search(&w.page.found)
		}
	}
	hits, read := w.page.found.Hits(), w.page.Matches[:0]
	w.in.mu.RLock()
	for i := range hits {
		read = append(read, Match{Place: w.read(&hits[i].Entry)})
	}
	w.in.mu.RUnlock()
	w.page.Matches = read[:0]
	for i, m := range read {
		if w.accepts(hits[i].At, m.Place) {
			if len(w.page.Matches) == w.limit {
				return last, true, true
			}
			w.page.Matches, last = append(w.page.Matches, m), hits[i].Position()
		}
	}
	return last, false, len(hits) < ask.Limit
}

// read returns an entry's place, or none if that has since gone or moved. It needs the lock.
func (w *walk) read(e *spatial.Entry) Place {
	arena := &w.in.arena
	if arena.freed == w.freed {
		return arena.at(address(e.Stamp))
	}
	if where, found := w.in.byID.Get(e.ID); found && arena.at(where).Point().Hash() == e.At {
		return arena.at(where)
	}
	return Place{}
}

func (w *walk) acceptsEntry(e *spatial.Entry) bool {
	w.in.mu.RLock()
	p := w.read(e)
	w.in.mu.RUnlock()
	return w.accepts(e.At, p)
}

func (w *walk) touches(cell geo.Cell) bool {
	return (w.bounds == nil || w.bounds.Touches(cell)) && (!w.delivers || w.from.Nearest(cell) <= w.reach)
}

// accepts has the last word, and judges by the place's exact point.
func (w *walk) accepts(at geo.Hash, p Place) bool {
	switch {
	case p.packed == "", !w.filter.matches(p),
		w.from.Rank(at) >= w.sure && geo.Distance(w.origin, p.Point()) > w.radius,
		w.delivers && geo.Distance(w.origin, p.Point()) > p.DeliveryRadius(),
		w.edges != nil && !w.edges.Contains(p.PointIn(w.datum)),
		w.rectangle != nil && !w.rectangle.Contains(p.Point()):
		return false
	}
	return true
}
