package backup

import (
	"context"
	"crypto/rand"
	"time"

	"nearby/internal/consent"
	"nearby/internal/store"
)

// lineage holds a random name that a store shares with its backups. Without it,
// a store that was begun afresh would look like one in which everyone was erased.
const lineage = store.Table[string]("lineage")

var lineageKey = []byte("name")

// Adopt readies a store that a server has opened in dataDir: it names the store's
// lineage if it is new, and removes what a restore that was killed left behind.
func Adopt(ctx context.Context, dataDir string, db store.DB) error {
	if err := removeWork(dataDir); err != nil {
		return err
	}
	return db.Update(ctx, func(w store.Writer) error {
		if _, named, err := lineage.Get(w, lineageKey); named || err != nil {
			return err
		}
		return beginLineage(w)
	})
}

func beginLineage(w store.Writer) error { return lineage.Put(w, lineageKey, rand.Text()) }

// follows reports whether current is a later state of saved. An older copy of the
// same store is not: it lacks saved's latest ledger entry. Entries from before
// pruned may be gone from either.
func follows(current, saved store.Reader, pruned time.Time) (bool, error) {
	want, _, err := lineage.Get(saved, lineageKey)
	if err != nil {
		return false, err
	}
	name, named, err := lineage.Get(current, lineageKey)
	if !named || name != want {
		return false, err
	}
	latest, err := consent.Latest(saved)
	if latest == nil || err != nil {
		return err == nil, err
	}
	if e, _, err := consent.Ledger.Get(saved, latest); err != nil || e.At.Before(pruned) {
		return err == nil, err
	}
	_, found, err := consent.Ledger.Get(current, latest)
	return found, err
}
