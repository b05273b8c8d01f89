package presence

import (
	"context"
	"sync"

	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/spatial"
)

// search is the reusable state of one Nearest.
type search struct {
	set    *Memory
	query  Query
	page   spatial.Page
	accept func(*spatial.Entry) bool
}

var searches = sync.Pool{New: func() any {
	s := new(search)
	s.accept = s.admits
	return s
}}

// Nearest implements Set.
func (s *Memory) Nearest(_ context.Context, q Query, dst []Hit) ([]Hit, error) {
	index, ok := s.indexes.Load(q.Space)
	if !ok {
		return dst, nil
	}
	run := searches.Get().(*search)
	defer searches.Put(run)
	run.set, run.query = s, q
	spatialQuery := q.Spatial()
	spatialQuery.MinStamp, spatialQuery.Accept = uint32(max(0, q.Now.Sub(s.epoch))/tick)+1, run.accept
	run.page.Reset(spatialQuery)
	index.(*spatial.Index).Search(&run.page)

	found := run.page.Hits()
	dst = append(dst, make([]Hit, len(found))...)
	hits, masks := dst[len(dst)-len(found):], spatial.Mask(0)
	for i := range found {
		hits[i].ID = found[i].ID
		hits[i].At, hits[i].Rank = privacy.RestoreCloaked(found[i].At), found[i].Rank
		masks |= found[i].Mask
	}
	id := func(i int) person.ID { return hits[i].ID }
	if masks.Has(hasCard) {
		s.extras.ViewAll(len(hits), id, func(i int, p **Profile) {
			if found[i].Mask.Has(hasCard) {
				hits[i].Card = (*p).Card
			}
		})
	}
	if q.Identities {
		s.rows.ViewAll(len(hits), id, func(i int, r *row) { hits[i].Identity = s.profile(hits[i].ID, r).Identity })
	}
	return dst, nil
}

func (s *search) admits(e *spatial.Entry) bool {
	if !s.query.AdmitsID((*person.ID)(&e.ID)) {
		return false
	}
	if !e.Mask.Has(hasBlocks) && (s.query.Tags.IsZero() || e.Mask == 0) {
		// The index has already refused an entry without tags, if some are needed.
		return true
	}
	p, found := s.set.extras.Get(e.ID)
	return found && s.query.AdmitsProfile(p)
}
