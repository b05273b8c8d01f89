package places

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"nearby/internal/spatial"
)

// labels turns attributes into the masks by which the index passes over places
// without reading them. A text, a boolean and a whole number each have a label.
// So does a number's band, an eighth of a power of two, which serves ranges. The
// map holds the bands that each attribute has ever had, in order.
type labels map[string]*[]band

// band is the least and the greatest number that fell into one band.
type band struct {
	key       int64
	low, high float64
}

// maxBands is the most bands that a search asks for. More would match almost any mask.
const maxBands = 12

func bandKey(f float64) int64 { return int64(math.Float64bits(f) >> (52 - 3)) }

func bandLabel(name string, key int64) spatial.Mask {
	return spatial.MaskOf(name + string([]byte{0, byte(key >> 8), byte(key)}))
}

func valueLabel(name string, v Value) spatial.Mask {
	if v.Kind() == KindNumber && strings.Contains(v.json, ".") {
		f, _ := v.Float()
		return bandLabel(name, bandKey(f))
	}
	return spatial.MaskOf(name + v.json)
}

// add returns a place's mask, and notes its numbers.
func (l labels) add(p Place) (mask spatial.Mask) {
	for name, value := range p.Attributes() {
		for member := range value.members() {
			mask |= valueLabel(name, member)
			if f, isNumber := member.Float(); isNumber {
				mask |= bandLabel(name, l.note(name, f))
			}
		}
	}
	return mask
}

func (l labels) note(name string, f float64) (key int64) {
	bands, key := l[name], bandKey(f)
	if bands == nil {
		bands = new([]band)
		l[strings.Clone(name)] = bands
	}
	at, found := slices.BinarySearchFunc(*bands, key, func(b band, key int64) int { return cmp.Compare(b.key, key) })
	if !found {
		*bands = slices.Insert(*bands, at, band{key, f, f})
	}
	b := &(*bands)[at]
	b.low, b.high = min(b.low, f), max(b.high, f)
	return key
}

// sieve is what the index can check of a filter.
type sieve struct {
	spatial.Need
	// loose says that the index lets through more than the odd false hit.
	loose bool
	// empty says that no place can match.
	empty bool
}

func (l labels) sieve(f filter) (s sieve) {
	for i := range f {
		masks, tight, usable := l.masks(&f[i])
		switch {
		case !usable:
			tight = false
		case len(masks) == 0:
			s.empty = true
		case len(masks) == 1:
			s.All |= masks[0]
		case s.Any == nil:
			s.Any = masks
		default:
			tight = false
		}
		s.loose = s.loose || !tight
	}
	return s
}

// masks returns masks of which every place that meets the condition has one.
func (l labels) masks(c *condition) (masks []spatial.Mask, tight, usable bool) {
	tight = true
	for _, choice := range c.choices {
		masks = append(masks, valueLabel(c.name, choice))
		tight = tight && !c.ranged && (choice.Kind() != KindNumber || !strings.Contains(choice.json, "."))
	}
	if c.choices != nil || l[c.name] == nil {
		return masks, tight, true
	}
	for _, b := range *l[c.name] {
		if b.high >= c.low && b.low <= c.high {
			if len(masks) == maxBands {
				return nil, false, false
			}
			masks, tight = append(masks, bandLabel(c.name, b.key)), tight && b.low >= c.low && b.high <= c.high
		}
	}
	return masks, tight, true
}
