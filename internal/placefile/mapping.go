package placefile

import (
	"cmp"
	"fmt"
	"strings"
)

// Mapping is how a file is read.
type Mapping struct {
	Format string
	// Fields says where each field comes from.
	Fields     map[Field]string
	Attributes []Column
}

// Column is an attribute, and the type that it was found to have.
type Column struct{ Name, Type string }

// String sets the mapping out for the user to check.
func (m Mapping) String() string {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "  %-18s %s\n", label, value) }
	fmt.Fprintf(&text, "Reading %s:\n", m.Format)
	absent := map[Field]string{ID: "derived from each row", Name: "none"}
	for _, field := range Fields {
		if source := cmp.Or(m.Fields[field], absent[field]); source != "" {
			line(string(field), source)
		}
	}
	const shown = 40
	for i, c := range m.Attributes {
		if i == shown {
			line("", fmt.Sprintf("and %d more attributes", len(m.Attributes)-shown))
			break
		}
		line("attribute", fmt.Sprintf("%q: %s", c.Name, c.Type))
	}
	return text.String()
}
