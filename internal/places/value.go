package places

import (
	"bytes"
	"encoding/json"
	"iter"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"nearby/internal/fault"
	"nearby/internal/jsonout"
)

// MaxValueDepth is how deeply lists and objects may nest in a value.
const MaxValueDepth = 8

// Value is an attribute's value, held as JSON in one canonical spelling so that
// equal values are equal bytes. The zero value is JSON's null: no value.
type Value struct{ json string }

// Kind is the type of a value.
type Kind uint8

// The kinds of value. A filter looks into a list, but not into an object.
const (
	KindNone Kind = iota
	KindText
	KindNumber
	KindBool
	KindList
	KindObject
)

// Text returns a text value. Accents compare equal however they were typed.
func Text(s string) Value {
	return Value{string(jsonout.String(make([]byte, 0, 64), norm.NFC.String(s)))}
}

// Number returns a numeric value, or no value if f is not finite.
func Number(f float64) Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Value{}
	}
	return Value{string(jsonout.Number(make([]byte, 0, 32), f))}
}

// Bool returns a boolean value.
func Bool(b bool) Value { return Value{strconv.FormatBool(b)} }

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.json == "" {
		return KindNone
	}
	switch v.json[0] {
	case '"':
		return KindText
	case 't', 'f':
		return KindBool
	case '[':
		return KindList
	case '{':
		return KindObject
	case 'n':
		return KindNone
	}
	return KindNumber
}

// JSON returns the value as JSON.
func (v Value) JSON() string {
	if v.json == "" {
		return "null"
	}
	return v.json
}

// String returns a text without its quotes, nothing for no value, and any other value as JSON.
func (v Value) String() string {
	if v.Kind() != KindText {
		return v.json
	}
	text := v.json[1 : len(v.json)-1]
	if strings.Contains(text, `\`) {
		_ = json.Unmarshal([]byte(v.json), &text) // it is valid by construction
	}
	return text
}

// Float returns the value if it is a number.
func (v Value) Float() (float64, bool) {
	if v.Kind() != KindNumber {
		return 0, false
	}
	f, err := strconv.ParseFloat(v.json, 64)
	return f, err == nil
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v.JSON()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) error {
	if len(data) > MaxPlaceBytes {
		return badValue("must be at most %d bytes", MaxPlaceBytes)
	}
	var tree any
	switch {
	case data[0] == '"' && bytes.IndexByte(data, '\\') < 0:
		tree = string(data[1 : len(data)-1])
	case data[0] == '-' || data[0] >= '0' && data[0] <= '9':
		tree = json.Number(data)
	case string(data) == "true" || string(data) == "false":
		tree = data[0] == 't'
	default:
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&tree); err != nil {
			return err
		}
	}
	var err error
	*v, err = canonical(tree, MaxValueDepth)
	return err
}

// badValue names no field, since a value does not know whether it is a place's or a filter's.
func badValue(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_field", "an attribute's value "+format, args...)
}

func canonical(tree any, depth int) (Value, error) {
	switch node := tree.(type) {
	case nil:
		return Value{}, nil
	case string:
		return Text(strings.ToValidUTF8(node, "\uFFFD")), nil
	case bool:
		return Bool(node), nil
	case json.Number:
		f, err := node.Float64()
		if err != nil {
			return Value{}, badValue("must hold only numbers that fit a 64-bit float")
		}
		// A whole number too long for a float is likely a key, and keeps its digits.
		if math.Abs(f) >= 1<<53 && !strings.ContainsAny(string(node), ".eE") {
			return Value{string(node)}, nil
		}
		return Number(f), nil
	}
	if depth == 0 {
		return Value{}, badValue("must not nest more than %d deep", MaxValueDepth)
	}
	var err error
	switch node := tree.(type) {
	case []any:
		for i := 0; i < len(node) && err == nil; i++ {
			node[i], err = canonical(node[i], depth-1)
		}
	case map[string]any:
		for key, child := range node {
			if node[key], err = canonical(child, depth-1); err != nil {
				break
			}
		}
	}
	if err != nil {
		return Value{}, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // or a text would be spelled differently inside a list
	err = encoder.Encode(tree)
	return Value{strings.TrimSpace(out.String())}, err
}

// members yields the items of a list, or else the value itself.
func (v Value) members() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != KindList {
			yield(v)
			return
		}
		start, depth, quoted := 1, 0, false
		for i := 1; i < len(v.json); i++ {
			switch c := v.json[i]; {
			case c == '\\':
				i++
			case c == '"':
				quoted = !quoted
			case quoted:
			case depth == 0 && (c == ',' || c == ']'):
				if i > start && !yield(Value{v.json[start:i]}) {
					return
				}
				start = i + 1
			case c == '[' || c == '{':
				depth++
			case c == ']' || c == '}':
				depth--
			}
		}
	}
}
