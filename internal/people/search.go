package people

import (
	"context"
	"encoding/binary"

	"nearby/internal/authz"
	"nearby/internal/cursor"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/presence"
	"nearby/internal/privacy"
)

// MaxExclude is the longest list of people that one search can leave out.
const MaxExclude = 1000

// Search asks who is near the caller. Every field is optional.
type Search struct {
	Radius  *geo.Meters
	Limit   *int
	Cursor  string
	Tags    presence.TagFilter
	Exclude []person.ID
}

// Neighbour is all that a search tells of another person.
type Neighbour struct {
	ID     person.ID
	Bucket geo.Meters
	Card   []byte
	// Identity is set only for the app's backend.
	Identity person.Identity
}

// Page is a search's answer. Reusing one saves its buffers.
type Page struct {
	People []Neighbour
	// Next is the cursor of the next page, and is empty on the last.
	Next []byte
	hits []presence.Hit
}

// Search fills the page with the people nearest to the caller's own position.
func (s *Service) Search(ctx context.Context, caller authz.Caller, search Search, page *Page) error {
	if err := caller.RequireNeighbour(); err != nil {
		return err
	}
	me, err := s.browse(ctx, &caller)
	if err != nil {
		return err
	}
	q := presence.Query{
		Space: me.Space, Origin: me.Fix.Reveal().Hash(), Now: me.now,
		Viewer: caller.ID, Blocks: me.Profile.Blocks, Identities: caller.Delegated(),
	}
	scope, err := s.apply(&search, &q)
	if err != nil {
		return err
	}

	limit := q.Limit
	q.Limit++ // one more shows whether there is another page
	if page.hits, err = s.Present.Nearest(ctx, q, page.hits[:0]); err != nil {
		return err
	}
	s.fill(page, limit, &caller, me.At, &q, s.cursors, scope)
	return nil
}

// fill makes a page of the first size of its hits, which a caller who is shown at from has found.
func (s *Service) fill(page *Page, size int, caller *authz.Caller, from privacy.Cloaked, q *presence.Query, cursors cursor.Codec, scope cursor.Scope) {
	hits := page.hits[:min(size, len(page.hits))]
	if page.Next = page.Next[:0]; len(page.hits) > size {
		mark := cursor.Mark{Origin: q.Origin, Radius: q.Radius, After: hits[size-1].Position()}
		page.Next = cursors.Append(page.Next, mark, scope, q.Now)
	}
	page.People = append(page.People[:0], make([]Neighbour, len(hits))...)
	for i := range hits {
		hit, n := &hits[i], &page.People[i]
		n.ID = hit.ID
		n.Bucket, n.Card = s.Buckets.Of(hit.Rank), hit.Card
		if hit.Identity.Subject != "" && caller.Knows(hit.Identity.Issuer) {
			n.Identity = hit.Identity
		}
	}
	s.Monitor.Searched(caller.ID, from, hits, q.Now)
}

// browse returns the caller's presence, if it lets them look at others.
func (s *Service) browse(ctx context.Context, caller *authz.Caller) (v visit, err error) {
	v.now = s.Now()
	pool := presence.KeyOf(caller.Pool)
	if v.Member, v.present, err = s.Present.Enter(ctx, caller.ID, v.now, searchCost...); err != nil || s.settled(&v, pool) {
		return v, err
	}
	defer s.Roster.Lock(caller.ID).Unlock()
	if v, err = s.look(ctx, caller.ID); err != nil {
		return v, err
	}
	v.Space.Pool = pool
	if err := s.review(ctx, &v); err != nil {
		return v, err
	}
	return v, v.told().Err()
}

// apply checks what the caller asked for and adds it to the query. It returns
// the scope of the search's cursors.
func (s *Service) apply(search *Search, q *presence.Query) (scope cursor.Scope, err error) {
	if q.Limit, err = cursor.Limit(search.Limit); err != nil {
		return scope, err
	}
	if q.Radius, err = s.Buckets.Radius(search.Radius); err != nil {
		return scope, err
	}
	if len(search.Exclude) > MaxExclude {
		return scope, fault.Field("exclude", "must hold at most %d ids", MaxExclude)
	}
	q.Exclude, scope.Caller = presence.SortIDs(search.Exclude), q.Viewer
	if !search.Tags.IsZero() {
		if q.Tags, scope.Search, err = cleanFilter(search.Tags); err != nil {
			return scope, err
		}
	}
	if search.Cursor == "" {
		return scope, nil
	}
	mark, err := s.cursors.Read(search.Cursor, scope, q.Now)
	if err != nil {
		return scope, err
	}
	if search.Radius != nil && q.Radius != mark.Radius {
		return scope, fault.Field("radius_m", "must be the same as on the first page, or left out")
	}
	q.Origin, q.Radius, q.After = mark.Origin, mark.Radius, mark.After
	return scope, nil
}

// cleanFilter checks a filter, and returns it with bytes that identify it.
func cleanFilter(f presence.TagFilter) (_ presence.TagFilter, digest []byte, err error) {
	for _, list := range []*[]string{&f.Any, &f.All, &f.None} {
		if *list, err = cleanTags(*list); err != nil {
			return f, nil, err
		}
		for _, tag := range *list {
			digest = append(binary.AppendUvarint(digest, uint64(len(tag))), tag...)
		}
		digest = append(digest, 0)
	}
	return f, digest, nil
}
