package abuse

import (
	"time"

	"nearby/internal/person"
)

// Kind names a pattern of abuse.
type Kind string

// The kinds. A Monitor raises the first five; the last two are counted where
// blocks and reports are stored.
const (
	ImpossibleTravel Kind = "impossible_travel"
	Probing          Kind = "probing"
	Circling         Kind = "circling"
	Scraping         Kind = "scraping"
	MockedFixes      Kind = "mocked_fixes"
	ManyBlocks       Kind = "many_blocks"
	ManyReports      Kind = "many_reports"
)

// Kinds lists every kind.
var Kinds = []Kind{ImpossibleTravel, Probing, Circling, Scraping, MockedFixes, ManyBlocks, ManyReports}

// Signal says that a person's behaviour fits a pattern. It is never proof.
type Signal struct {
	Person person.ID
	Kind   Kind
	At     time.Time
	// Evidence is a few sentences for an analyst. It names no place, no person and
	// no distance between two people.
	Evidence string
	// Target is whom the person was circling, and Others the accounts that did it with them.
	Target person.ID
	Others []person.ID
}
