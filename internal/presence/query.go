package presence

import (
	"slices"
	"time"

	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/spatial"
)

// Query asks for the nearest members of a space. Every filter applies before the limit.
type Query struct {
	Space  Space
	Origin geo.Hash
	Radius geo.Meters
	After  spatial.Position
	Limit  int
	Now    time.Time

	// Viewer, unless it is zero, is left out, and so is anyone who has blocked them.
	Viewer person.ID
	// Blocks and Exclude are left out.
	Blocks, Exclude IDs
	Tags            TagFilter
	// Identities asks for each hit's Identity.
	Identities bool
}

// TagFilter selects people by their tags. An empty list selects everyone.
type TagFilter struct {
	Any, All, None []string
}

// IsZero reports whether the filter selects everyone.
func (f *TagFilter) IsZero() bool { return len(f.Any)+len(f.All)+len(f.None) == 0 }

func (f *TagFilter) matches(tags []string) bool {
	has := func(tag string) bool { return slices.Contains(tags, tag) }
	lacks := func(tag string) bool { return !has(tag) }
	return (len(f.Any) == 0 || slices.ContainsFunc(f.Any, has)) &&
		!slices.ContainsFunc(f.All, lacks) && !slices.ContainsFunc(f.None, has)
}

// Spatial returns the part of the query that the index answers alone.
func (q *Query) Spatial() spatial.Query {
	s := spatial.Query{Origin: q.Origin, Within: q.Radius.Rank(), After: q.After, Limit: q.Limit}
	for _, tag := range q.Tags.All {
		s.Need.All |= spatial.MaskOf(tag)
	}
	for _, tag := range q.Tags.Any {
		s.Need.Any = append(s.Need.Any, spatial.MaskOf(tag))
	}
	return s
}

// AdmitsID applies the filters that need only a member's id.
func (q *Query) AdmitsID(id *person.ID) bool {
	return *id != q.Viewer && (len(q.Blocks)+len(q.Exclude) == 0 || !q.Blocks.Has(*id) && !q.Exclude.Has(*id))
}

// AdmitsProfile applies the rest.
func (q *Query) AdmitsProfile(p *Profile) bool {
	return (q.Viewer.IsZero() || !p.Blocks.Has(q.Viewer)) && q.Tags.matches(p.Tags)
}
