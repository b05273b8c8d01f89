// Package places keeps named collections of public, exact places, and searches them.
package places

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"nearby/internal/fault"
	"nearby/internal/geo"
)

// The limits of one place.
const (
	MaxIDBytes    = 256
	MaxNameBytes  = 1024
	MaxAttributes = 256
	MaxPlaceBytes = 32 << 10
)

// Draft is a place that has yet to be checked.
type Draft struct {
	ID, Name string
	Point    geo.Point
	// DeliveryRadius is zero for a place that does not deliver.
	DeliveryRadius geo.Meters
	Attributes     []Attribute
}

// Attribute is a named value that searches can filter on.
type Attribute struct {
	Name  string
	Value Value
}

// Place is a valid place, packed into one string that is the same in memory and
// in the store, so that neither loading nor searching decodes anything. Places
// with equal contents are equal. The zero value is not a place.
//
// The form is three floats (latitude, longitude, delivery radius) and then texts,
// each after a two-byte length: the id, the name, and each attribute's name and
// value in order of name.
type Place struct{ packed string }

const fixedBytes = 3 * 8

var errDamaged = errors.New("a stored place is damaged")

// New checks a draft. It drops the attributes that have no value.
func New(d Draft) (Place, error) {
	if err := CheckID(d.ID); err != nil {
		return Place{}, err
	}
	if len(d.Name) > MaxNameBytes || !utf8.ValidString(d.Name) {
		return Place{}, fault.Field("name", "must be text of at most %d bytes", MaxNameBytes)
	}
	if !isLength(d.DeliveryRadius) {
		return Place{}, fault.Field("delivery_radius_m", "must be a number that is not negative")
	}
	attributes, err := sortAttributes(d.Attributes)
	if err != nil {
		return Place{}, err
	}
	packed := make([]byte, 0, 256)
	for _, f := range [...]float64{float64(d.Point.Lat()), float64(d.Point.Lon()), float64(d.DeliveryRadius)} {
		packed = appendFloat(packed, f)
	}
	packed = appendSized(appendSized(packed, d.ID), d.Name)
	for _, a := range attributes {
		packed = appendSized(appendSized(packed, a.Name), a.Value.json)
	}
	if len(packed) > MaxPlaceBytes {
		return Place{}, fault.Field("attributes", "must leave the place within %d bytes", MaxPlaceBytes)
	}
	return Place{string(packed)}, nil
}

// CheckID refuses what cannot be a place's id.
func CheckID(id string) error {
	if id == "" || len(id) > MaxIDBytes || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return fault.Field("id", "must be text of 1 to %d bytes, with no control characters", MaxIDBytes)
	}
	return nil
}

func isLength(m geo.Meters) bool { return m >= 0 && m <= math.MaxFloat64 }

func sortAttributes(given []Attribute) ([]Attribute, error) {
	kept := make([]Attribute, 0, len(given))
	for _, a := range given {
		if a.Name == "" || len(a.Name) > MaxIDBytes || !utf8.ValidString(a.Name) {
			return nil, fault.Field("attributes", "must have names of 1 to %d bytes", MaxIDBytes)
		}
		if a.Value != (Value{}) {
			kept = append(kept, Attribute{norm.NFC.String(a.Name), a.Value})
		}
	}
	if len(kept) > MaxAttributes {
		return nil, fault.Field("attributes", "must number at most %d", MaxAttributes)
	}
	slices.SortFunc(kept, func(a, b Attribute) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(kept); i++ {
		if kept[i].Name == kept[i-1].Name {
			return nil, fault.Field("attributes", "must not share a name")
		}
	}
	return kept, nil
}

// Unpack is the inverse of Packed.
func Unpack(packed string) (Place, error) {
	if len(packed) < fixedBytes || len(packed) > MaxPlaceBytes {
		return Place{}, errDamaged
	}
	p, texts := Place{packed}, 0
	for rest := packed[fixedBytes:]; rest != ""; texts++ {
		var ok bool
		if _, rest, ok = tryCutSized(rest); !ok {
			return Place{}, errDamaged
		}
	}
	if _, err := geo.NewPoint(geo.Degrees(p.float(0)), geo.Degrees(p.float(1))); err != nil ||
		texts == 0 || texts%2 != 0 || !isLength(p.DeliveryRadius()) {
		return Place{}, errDamaged
	}
	return p, nil
}

// Packed returns the form in which the place is stored.
func (p Place) Packed() string { return p.packed }

// ID returns the place's id within its collection.
func (p Place) ID() string {
	id, _ := cutSized(p.packed[fixedBytes:])
	return id
}

// Name returns the place's name, which may be empty.
func (p Place) Name() string {
	_, rest := cutSized(p.packed[fixedBytes:])
	name, _ := cutSized(rest)
	return name
}

// Point returns exactly the point that the place was given.
func (p Place) Point() geo.Point { return geo.Wrap(geo.Degrees(p.float(0)), geo.Degrees(p.float(1))) }

// DeliveryRadius returns how far the place delivers, or zero if it does not.
func (p Place) DeliveryRadius() geo.Meters { return geo.Meters(p.float(2)) }

// Attributes yields the attributes in order of name.
func (p Place) Attributes() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		_, rest := cutSized(p.packed[fixedBytes:])
		for _, rest = cutSized(rest); rest != ""; {
			var name, value string
			name, rest = cutSized(rest)
			value, rest = cutSized(rest)
			if !yield(name, Value{value}) {
				return
			}
		}
	}
}

func (p Place) float(i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(p.packed[8*i : 8*i+8])))
}

func appendFloat(dst []byte, f float64) []byte {
	if f == 0 {
		f = 0 // and not a negative zero, which would make equal places differ
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

func appendSized(dst []byte, text string) []byte {
	return append(binary.LittleEndian.AppendUint16(dst, uint16(len(text))), text...)
}

func sizeAt(s string) int { return int(s[0]) | int(s[1])<<8 }

func cutSized(s string) (text, rest string) {
	end := 2 + sizeAt(s)
	return s[2:end], s[end:]
}

// tryCutSized is cutSized for bytes that may be damaged.
func tryCutSized(s string) (text, rest string, ok bool) {
	if ok = len(s) >= 2 && len(s) >= 2+sizeAt(s); ok {
		text, rest = cutSized(s)
	}
	return text, rest, ok
}
