package privacy

import (
	"fmt"
	"io"
	"log/slog"

	"nearby/internal/fault"
	"nearby/internal/geo"
)

// Cloaked is where others may take a person to be. Only a Cloak makes a new
// one. It holds no pointers, and prints as a placeholder.
type Cloaked struct {
	redacted
	hash geo.Hash
}

// RestoreCloaked rebuilds a cloaked point from its Hash, for an index or a backend that held that.
func RestoreCloaked(hash geo.Hash) Cloaked { return Cloaked{hash: hash} }

// Hash returns the cloaked point as a geohash.
func (c Cloaked) Hash() geo.Hash { return c.hash }

// Point returns the cloaked point.
func (c Cloaked) Point() geo.Point { return c.hash.Point() }

// Precision is how far off a person is shown. A greater value is coarser, and
// the zero value is Standard.
type Precision uint8

// The precisions.
const (
	Standard Precision = iota
	Wide
)

func (p Precision) String() string {
	if p == Standard {
		return "standard"
	}
	return "wide"
}

// MarshalText implements encoding.TextMarshaler.
func (p Precision) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Precision) UnmarshalText(text []byte) error {
	for _, known := range []Precision{Standard, Wide} {
		if string(text) == known.String() {
			*p = known
			return nil
		}
	}
	return fault.Field("precision", "must be standard or wide")
}

// redacted keeps the type that embeds it out of logs, errors and JSON.
type redacted struct{}

const placeholder = "[position]"

// Format implements fmt.Formatter.
func (redacted) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, placeholder) }

// LogValue implements slog.LogValuer.
func (redacted) LogValue() slog.Value { return slog.StringValue(placeholder) }

// MarshalText implements encoding.TextMarshaler.
func (redacted) MarshalText() ([]byte, error) { return []byte(placeholder), nil }
