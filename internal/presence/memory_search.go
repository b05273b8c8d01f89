package presence

import (
	"context"
	"sync"

	"nearby/internal/privacy"
	"nearby/internal/spatial"
)

// search is the reusable state of one Nearest.
type search struct {
	set    *Memory
	query  Query
	page   spatial.Page
	accept func(spatial.Entry) bool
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
	for i := range found {
		hit := &dst[len(dst)-len(found)+i]
		hit.ID = found[i].ID
		hit.At, hit.Rank = privacy.RestoreCloaked(found[i].At), found[i].Rank
		if found[i].Mask.Has(hasCard) {
			s.extras.View(hit.ID, func(p **Profile) { hit.Card = (*p).Card })
		}
		if q.Identities {
			s.rows.View(hit.ID, func(r *row) { hit.Identity = s.profile(hit.ID, r).Identity })
		}
	}
	return dst, nil
}

func (s *search) admits(e spatial.Entry) bool {
	if !s.query.AdmitsID(e.ID) {
		return false
	}
	if !e.Mask.Has(hasBlocks) && (s.query.Tags.IsZero() || e.Mask == 0) {
		// The index has already refused an entry without tags, if some are needed.
		return true
	}
	p, found := s.set.extras.Get(e.ID)
	return found && s.query.AdmitsProfile(p)
}
