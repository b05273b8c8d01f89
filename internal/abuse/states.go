package abuse

import (
	"context"
	"time"

	"nearby/internal/person"
)

// States holds what is remembered of each person. It reaches no disk, and a
// State is sealed if it leaves the process. Losing one loses only evidence.
type States interface {
	// Update calls change with the state of each of the distinct ids, which is zero
	// if there is none, and keeps the result until its Expires. A state that has
	// expired by now is deleted. Each state changes atomically, though the batch
	// need not. Calls of change never overlap, and may be repeated for one id:
	// the last counts, and none comes after Update returns. A state whose binary
	// form is the same need not be written.
	Update(ctx context.Context, ids []person.ID, now time.Time, change func(i int, s *State)) error
	// Delete forgets a person.
	Delete(ctx context.Context, id person.ID) error
}
