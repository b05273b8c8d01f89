// Package cursor seals a place in a search's order, so that a caller can ask for
// the next page and learn nothing from holding it.
package cursor

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"sync"
	"time"

	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/spatial"
)

const (
	// Lifetime is how long a cursor works.
	Lifetime = 10 * time.Minute
	// DefaultLimit is the usual size of a page.
	DefaultLimit = 20
	// MaxLimit is the greatest.
	MaxLimit = 100

	plainSize = 8 + 8 + 8 + len(spatial.ID{}) + 8
	maxText   = 128
)

var (
	errInvalid = &fault.Error{Kind: fault.Invalid, Code: "invalid_cursor", Field: "cursor",
		Message: "cursor was not given to this caller for this search; send the same filters with it, or start again"}
	errExpired = &fault.Error{Kind: fault.Invalid, Code: "cursor_expired", Field: "cursor",
		Message: "cursor has expired; start again from the first page"}
)

// Limit returns the size of page that a request asks for.
func Limit(asked *int) (int, error) {
	if asked == nil {
		return DefaultLimit, nil
	}
	if *asked < 1 || *asked > MaxLimit {
		return 0, fault.Field("limit", "must be from 1 to %d", MaxLimit)
	}
	return *asked, nil
}

// Mark is where a page ended. It keeps the search's origin, so that later pages
// fit on even if the caller has moved.
type Mark struct {
	Origin geo.Hash
	Radius geo.Meters
	After  spatial.Position
}

// Scope is whom and what a cursor is for.
type Scope struct {
	Caller person.ID
	// Search is whatever else must stay the same from page to page.
	Search []byte
}

// Codec makes and reads the cursors of one kind of search.
type Codec struct{ sealer *privacy.Sealer }

// NewCodec returns a codec whose cursors work for no other kind.
func NewCodec(keys *privacy.Keys, kind string) Codec { return Codec{keys.Sealer("cursor/" + kind)} }

var buffers = sync.Pool{New: func() any { return new([256]byte) }}

// Append appends the cursor for m to dst, as URL-safe text.
func (c Codec) Append(dst []byte, m Mark, s Scope, now time.Time) []byte {
	buf := buffers.Get().(*[256]byte)
	defer buffers.Put(buf)
	plain := binary.BigEndian.AppendUint64(buf[:0], m.Origin.Bits())
	plain = binary.BigEndian.AppendUint64(plain, math.Float64bits(float64(m.Radius)))
	plain = binary.BigEndian.AppendUint64(plain, math.Float64bits(float64(m.After.Rank)))
	plain = binary.BigEndian.AppendUint64(plain, uint64(now.Unix()))
	plain = append(plain, m.After.ID[:]...)
	owner := append(append(plain, s.Caller[:]...), s.Search...)[plainSize:]
	return base64.RawURLEncoding.AppendEncode(dst, c.sealer.Seal(owner[len(owner):], plain, owner))
}

// Read is the inverse of Append.
func (c Codec) Read(text string, s Scope, now time.Time) (Mark, error) {
	if len(text) > maxText {
		return Mark{}, errInvalid
	}
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil {
		return Mark{}, errInvalid
	}
	plain, err := c.sealer.Open(nil, sealed, append(s.Caller[:], s.Search...))
	if err != nil || len(plain) != plainSize {
		return Mark{}, errInvalid
	}
	word := func(i int) uint64 { return binary.BigEndian.Uint64(plain[8*i:]) }
	// A clock that stepped back must not stretch a cursor's life.
	if now.Sub(time.Unix(int64(word(3)), 0)).Abs() > Lifetime {
		return Mark{}, errExpired
	}
	return Mark{
		Origin: geo.HashFromBits(word(0)),
		Radius: geo.Meters(math.Float64frombits(word(1))),
		After:  spatial.Position{Rank: geo.Rank(math.Float64frombits(word(2))), ID: spatial.ID(plain[32:])},
	}, nil
}
