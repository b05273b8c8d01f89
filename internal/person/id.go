// Package person names people: by the app's own identity, and by the opaque id
// that everyone else sees.
package person

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"

	"nearby/internal/fault"
)

// ID is a keyed hash of an Identity, so its bits are uniform and cannot be
// chosen. Its text is 16 URL-safe characters. The zero value is nobody.
type ID [12]byte

const idChars = 16

var errBadID = fault.New(fault.Invalid, "invalid_id", "an id is 16 letters, digits, hyphens and underscores, as the server gave it")

// IDFromHash cuts a keyed hash down to an id. The id's text starts with a
// letter, so that no shell takes it for a flag and no spreadsheet for a formula.
func IDFromHash(sum [32]byte) ID {
	id := ID(sum[:len(ID{})])
	id[0] &= 0x7f
	return id
}

// ParseID reads the text form of an id.
func ParseID(s string) (ID, error) {
	var id ID
	err := id.UnmarshalText([]byte(s))
	return id, err
}

// IsZero reports whether the id is nobody's.
func (id ID) IsZero() bool { return id == ID{} }

// Compare orders ids by their bytes.
func (id ID) Compare(other ID) int {
	if a, b := binary.BigEndian.Uint64(id[:]), binary.BigEndian.Uint64(other[:]); a != b {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(binary.BigEndian.Uint32(id[8:]), binary.BigEndian.Uint32(other[8:]))
}

// Hash returns 64 uniform bits of the id.
func (id ID) Hash() uint64 { return binary.LittleEndian.Uint64(id[4:]) }

// Append appends the id's text to dst.
func (id ID) Append(dst []byte) []byte { return base64.RawURLEncoding.AppendEncode(dst, id[:]) }

func (id ID) String() string { return string(id.Append(make([]byte, 0, idChars))) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return id.Append(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != idChars {
		return errBadID
	}
	if n, err := base64.RawURLEncoding.Decode(id[:], text); err != nil || n != len(id) {
		return errBadID
	}
	return nil
}
