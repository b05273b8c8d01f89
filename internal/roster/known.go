package roster

import (
	"bytes"

	"nearby/internal/person"
	"nearby/internal/store"
)

// Known reports, for each id, whether the person is on record and not erased.
// It decodes no record, so it suits batches of thousands.
func Known(tx store.Reader, ids ...person.ID) ([]bool, error) {
	keys := make([][]byte, len(ids))
	for i := range ids {
		keys[i] = ids[i][:]
	}
	values, err := tx.Get(Records.Name(), keys...)
	known := make([]bool, len(ids))
	for i, value := range values {
		// Quotes inside text are escaped, and only a record with an identity has a card.
		known[i] = bytes.Contains(value, []byte(`"identity":`))
	}
	return known, err
}
