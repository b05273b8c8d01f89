package places

import (
	"cmp"
	"context"
	"slices"

	"nearby/internal/authz"
	"nearby/internal/cursor"
	"nearby/internal/geo"
	"nearby/internal/spatial"
)

// Match is a place that a search found, and its distance from the start.
type Match struct {
	Place
	Distance geo.Meters
}

// Page is a search's answer. Reusing one saves its buffers.
type Page struct {
	Matches []Match
	// Next is the cursor of the next page, and is empty on the last.
	Next []byte
	// Unit is the length of the search's unit.
	Unit geo.Meters

	found spatial.Page
	scope []byte
}

// Search fills the page with a collection's places in order of distance. The start
// is usually a person's position, so it is not kept, and no error quotes it.
func (s *Service) Search(ctx context.Context, caller authz.Caller, name string, search *Search, page *Page) error {
	now := s.Now()
	if err := s.admit(ctx, &caller, now); err != nil {
		return err
	}
	q, err := search.check(s.Datum)
	if err != nil {
		return err
	}
	page.Unit = q.unit
	return s.read(ctx, name, func(c *collection) error {
		if search.From != "" {
			from, found := c.get(search.From)
			if !found {
				return within("from", errNoPlace)
			}
			q.origin = from.Point()
		}
		page.scope = search.appendScope(page.scope[:0], name, &q)
		scope := cursor.Scope{Caller: caller.ID, Search: page.scope}
		var mark cursor.Mark
		if search.Cursor != "" {
			if mark, err = s.cursors.Read(search.Cursor, scope, now); err != nil {
				return err
			}
		}
		page.Next = page.Next[:0]
		if last, more := c.search(&q, mark.After, page); more {
			page.Next = s.cursors.Append(page.Next, cursor.Mark{After: last}, scope, now)
		}
		return nil
	})
}

// margin is the most by which the index can misjudge a distance. It measures
// between geohashes, and loses digits toward the antipode.
func margin(distance geo.Meters) geo.Meters { return 0.02 + distance*1e-7 }

// datumShift is more than any datum moves a point.
const datumShift geo.Degrees = 0.03

// walk is one search of a collection.
type walk struct {
	*query
	arena *arena
	from  geo.Origin
	// Entries that rank below sure are within the radius, whatever their exact point.
	sure geo.Rank
	// No place outside bounds, or of the current tier beyond reach, can match.
	bounds *geo.Box
	reach  geo.Rank
}

// search returns where the page ends, if more follow.
func (c *collection) search(q *query, after spatial.Position, page *Page) (last spatial.Position, more bool) {
	w := walk{query: q, arena: &c.arena, from: geo.NewOrigin(q.origin.Hash()), sure: max(0, q.radius-margin(q.radius)).Rank(), reach: 2}
	if q.rectangle != nil {
		q.rectangle.Center = q.origin
		w.bounds = new(q.rectangle.Bounds())
	} else if w.bounds = q.edges; q.edges != nil && q.datum != geo.WGS84 {
		w.bounds = new(q.edges.Grow(datumShift))
	}
	ask := spatial.Query{
		Origin: q.origin.Hash(), Within: (q.radius + margin(q.radius)).Rank(), Farthest: q.farthest,
		After: after, Need: q.filter.need(), Accept: w.accept,
		Limit: q.limit + 1, // one more shows whether there is another page
	}
	if w.bounds != nil || q.delivers {
		ask.Region = w.touches
	}
	page.found.Reset(ask)

	c.mu.RLock()
	for tier, index := range c.tiers {
		if q.delivers {
			w.reach = (reaches[tier] + margin(reaches[tier])).Rank()
		}
		if index != nil && (tier > 0 || !q.delivers) {
			index.Search(&page.found)
		}
	}
	hits := page.found.Hits()
	if more = len(hits) > q.limit; more {
		hits, last = hits[:q.limit], hits[q.limit-1].Position()
	}
	page.Matches = page.Matches[:0]
	for i := range hits {
		page.Matches = append(page.Matches, Match{Place: c.arena.at(address(hits[i].Stamp))})
	}
	c.mu.RUnlock()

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

func (w *walk) touches(cell geo.Cell) bool {
	return (w.bounds == nil || w.bounds.Touches(cell)) && (!w.delivers || w.from.Nearest(cell) <= w.reach)
}

// accept judges by the place's exact point, and reads the place only if it must.
func (w *walk) accept(e spatial.Entry) bool {
	doubtful := w.from.Rank(e.At) >= w.sure
	if !doubtful && len(w.filter) == 0 && w.bounds == nil && !w.delivers {
		return true
	}
	p := w.arena.at(address(e.Stamp))
	switch {
	case !w.filter.matches(p),
		doubtful && geo.Distance(w.origin, p.Point()) > w.radius,
		w.delivers && geo.Distance(w.origin, p.Point()) > p.DeliveryRadius(),
		w.edges != nil && !w.edges.Contains(p.PointIn(w.datum)),
		w.rectangle != nil && !w.rectangle.Contains(p.Point()):
		return false
	}
	return true
}
