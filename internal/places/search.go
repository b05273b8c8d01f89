package places

import (
	"context"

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
