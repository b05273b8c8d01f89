package places

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"nearby/internal/fault"
)

// The limits of a filter.
const (
	maxConditions = 32
	maxChoices    = 100
)

// Where is a filter as JSON gives it: for each attribute a value, a list of
// values, or an object of operators. A place must meet every condition.
type Where map[string]Value

// condition holds for a value that is one of choices, if there are any, and
// that is a number from low to high, if it is ranged.
type condition struct {
	name      string
	choices   []Value
	ranged    bool
	low, high float64
}

// filter is conditions in order of name, as a place's attributes are.
type filter []condition

func (w Where) compile() (filter, error) {
	if len(w) > maxConditions {
		return nil, fault.Field("where", "must have at most %d conditions", maxConditions)
	}
	f := make(filter, len(w))
	i := 0
	for name, value := range w {
		f[i] = condition{name: norm.NFC.String(name), low: math.Inf(-1), high: math.Inf(1)}
		if err := f[i].read(value); err != nil {
			return nil, err
		}
		i++
	}
	slices.SortFunc(f, func(a, b condition) int { return strings.Compare(a.name, b.name) })
	return f, nil
}

func (c *condition) read(v Value) error {
	if v.Kind() != KindObject {
		return c.choose(v)
	}
	var operators map[string]Value
	if err := json.Unmarshal([]byte(v.json), &operators); err != nil || len(operators) == 0 {
		return errOperator
	}
	for operator, operand := range operators {
		bound, isNumber := operand.Float()
		switch operator {
		case "eq", "in":
			if err := c.choose(operand); err != nil {
				return err
			}
			continue
		case "min", "gte":
			c.low = max(c.low, bound)
		case "gt":
			c.low = max(c.low, math.Nextafter(bound, math.Inf(1)))
		case "max", "lte":
			c.high = min(c.high, bound)
		case "lt":
			c.high = min(c.high, math.Nextafter(bound, math.Inf(-1)))
		default:
			return errOperator
		}
		if c.ranged = true; !isNumber {
			return fault.Field("where", "must give %s a number", operator)
		}
	}
	return nil
}

var (
	errOperator = fault.Field("where", "knows only the operators eq, in, min, max, gte, lte, gt and lt")
	errChoices  = fault.Field("where", "must give each attribute one text, number or boolean, or one list of 1 to %d of them", maxChoices)
)

func (c *condition) choose(v Value) error {
	if c.choices != nil {
		return errChoices
	}
	for choice := range v.members() {
		if kind := choice.Kind(); kind == KindNone || kind >= KindList || len(c.choices) == maxChoices {
			return errChoices
		}
		c.choices = append(c.choices, choice)
	}
	if c.choices == nil {
		return errChoices
	}
	return nil
}

func (c *condition) holds(v Value) bool {
	for member := range v.members() {
		if c.choices != nil && !slices.Contains(c.choices, member) {
			continue
		}
		if !c.ranged {
			return true
		}
		if f, ok := member.Float(); ok && f >= c.low && f <= c.high {
			return true
		}
	}
	return false
}

func (f filter) matches(p Place) bool {
	for name, value := range p.Attributes() {
		if len(f) == 0 {
			break
		}
		if name == f[0].name {
			if !f[0].holds(value) {
				return false
			}
			f = f[1:]
		}
	}
	return len(f) == 0
}

// appendTo appends bytes that differ for filters that differ.
func (f filter) appendTo(dst []byte) []byte {
	for _, c := range f {
		dst = appendFloat(appendFloat(appendSized(dst, c.name), c.low), c.high)
		dst = append(dst, byte(len(c.choices)))
		for _, choice := range c.choices {
			dst = appendSized(dst, choice.json)
		}
	}
	return dst
}
