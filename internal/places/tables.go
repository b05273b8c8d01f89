package places

import "nearby/internal/store"

// Tables returns every table that holds places. None of them names a person.
func Tables() []store.Name { return []store.Name{placesTable, importsTable.Name(), stagedTable} }
