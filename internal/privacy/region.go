package privacy

import (
	"cmp"
	"math"
	"slices"

	"nearby/internal/geo"
)

// vertex is a longitude and a latitude. As GeoJSON prescribes, the line between
// two of them is straight in those coordinates.
type vertex struct{ x, y float64 }

type edge struct{ a, b vertex }

func (e edge) bounds() box {
	return box{min(e.a.x, e.b.x), min(e.a.y, e.b.y), max(e.a.x, e.b.x), max(e.a.y, e.b.y)}
}

// within reports whether the edge comes within reach of v, once longitudes are
// multiplied by squeeze.
func (e edge) within(v vertex, reach, squeeze float64) bool {
	x, y := (e.a.x-v.x)*squeeze, e.a.y-v.y
	dx, dy := (e.b.x-e.a.x)*squeeze, e.b.y-e.a.y
	if length2 := dx*dx + dy*dy; length2 > 0 {
		t := min(1, max(0, -(x*dx+y*dy)/length2))
		x, y = x+t*dx, y+t*dy
	}
	return x*x+y*y <= reach*reach
}

// polygon holds the edges of an outline and of its holes.
type polygon struct{ edges boxTree[edge] }

func (p polygon) bounds() box { return p.edges.boxes[0] }

func (p polygon) contains(v vertex) bool {
	inside := false
	p.edges.any(box{v.x, v.y, math.Inf(1), v.y}, func(e edge) bool {
		if (e.a.y > v.y) != (e.b.y > v.y) && v.x < e.a.x+(v.y-e.a.y)/(e.b.y-e.a.y)*(e.b.x-e.a.x) {
			inside = !inside
		}
		return false
	})
	return inside
}

// region is a union of polygons. The zero value is empty.
type region struct{ polygons boxTree[polygon] }

func newRegion(polygons []polygon) region { return region{newBoxTree(polygons)} }

// near is true if p is in the region or within margin of it. It measures
// longitude where the margin is closest to a pole, so it errs towards true.
func (r *region) near(p geo.Point, margin geo.Meters) bool {
	if len(r.polygons.items) == 0 {
		return false
	}
	lat, reach := float64(p.Lat()), float64(margin/geo.EarthRadius)*radian
	squeeze := max(0, math.Cos((math.Abs(lat)+reach)/radian))
	span := reach / squeeze
	for _, turn := range [...]float64{0, -360, 360} {
		v := vertex{float64(p.Lon()) + turn, lat}
		around := box{v.x - span, v.y - reach, v.x + span, v.y + reach}
		if r.polygons.any(around, func(g polygon) bool {
			return g.edges.any(around, func(e edge) bool { return e.within(v, reach, squeeze) }) || g.contains(v)
		}) {
			return true
		}
	}
	return false
}

type box struct{ west, south, east, north float64 }

func (b box) meets(o box) bool {
	return b.west <= o.east && o.west <= b.east && b.south <= o.north && o.south <= b.north
}

type bounded interface{ bounds() box }

// boxTree is a fixed hierarchy of bounding boxes. Node n covers a run of the
// items, and its children 2n+1 and 2n+2 cover a half each.
type boxTree[T bounded] struct {
	items []T
	boxes []box
}

const leafSize = 8

// newBoxTree reorders and keeps the items.
func newBoxTree[T bounded](items []T) boxTree[T] {
	t := boxTree[T]{items: items}
	if len(items) > 0 {
		t.build(0, items)
	}
	return t
}

func (t *boxTree[T]) build(node int, items []T) {
	all := items[0].bounds()
	for _, item := range items {
		b := item.bounds()
		all = box{min(all.west, b.west), min(all.south, b.south), max(all.east, b.east), max(all.north, b.north)}
	}
	t.boxes = append(t.boxes, make([]box, max(0, node+1-len(t.boxes)))...)
	t.boxes[node] = all
	if len(items) <= leafSize {
		return
	}
	middle := func(b box) float64 { return b.south + b.north }
	if all.east-all.west > all.north-all.south {
		middle = func(b box) float64 { return b.west + b.east }
	}
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(middle(a.bounds()), middle(b.bounds())) })
	t.build(2*node+1, items[:len(items)/2])
	t.build(2*node+2, items[len(items)/2:])
}

// any reports whether test is true of an item whose bounds meet the box.
func (t *boxTree[T]) any(b box, test func(T) bool) bool { return t.anyUnder(0, t.items, b, test) }

func (t *boxTree[T]) anyUnder(node int, items []T, b box, test func(T) bool) bool {
	if !t.boxes[node].meets(b) {
		return false
	}
	if len(items) <= leafSize {
		return slices.ContainsFunc(items, func(item T) bool { return item.bounds().meets(b) && test(item) })
	}
	half := len(items) / 2
	return t.anyUnder(2*node+1, items[:half], b, test) || t.anyUnder(2*node+2, items[half:], b, test)
}
