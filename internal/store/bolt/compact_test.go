package bolt

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
)

// withErasedRows returns a store whose file holds the word ERASED only in deleted keys and values.
func withErasedRows(t *testing.T) *DB {
	db := mustOpen(t, newPath(t))
	storetest.Fill(t, db, "rows", 4000, func(i int) (string, string) {
		return fmt.Sprintf("%07d%s", i, []string{"ERASED", ""}[i%2]), []string{`"ERASED"`, `"kept"`}[i%2]
	})
	require.NoError(t, storetest.Put(t.Context(), db, "replaced", "k", "ERASED"))
	require.NoError(t, storetest.Put(t.Context(), db, "replaced", "k", "new"))
	_, err := store.Prune(t.Context(), db, store.Table[string]("rows"), store.Range{}, func(_ []byte, v string) bool { return v != "kept" })
	require.NoError(t, err)
	require.True(t, holdsErased(t, db.path))
	return db
}

func holdsErased(t *testing.T, path string) bool {
	return bytes.Contains(readFile(t, path), []byte("ERASED"))
}

func TestCompactRemovesDeletedBytes(t *testing.T) {
	for name, closeToRename := range map[string]bool{"this system's way": false, "closing to rename": true} {
		t.Run(name, func(t *testing.T) {
			db := withErasedRows(t)
			db.closeToRename = db.closeToRename || closeToRename
			want, size := storetest.Rows(t, db, "rows"), db.Size()

			var compaction errgroup.Group
			compaction.Go(func() error { return db.Compact(t.Context()) })
			for range 30 {
				require.NoError(t, db.Update(t.Context(), storetest.AppendToChain))
				_, err := Open(db.path)
				require.ErrorIs(t, err, ErrInUse)
			}
			require.NoError(t, compaction.Wait())
			require.False(t, holdsErased(t, db.path))
			require.Less(t, db.Size(), size)
			require.False(t, db.file.NoSync)
			require.NoFileExists(t, draftPath(db.path))

			require.NoError(t, db.Update(t.Context(), storetest.AppendToChain))
			require.NoError(t, db.Close())
			db = mustOpen(t, db.path)
			require.Equal(t, want, storetest.Rows(t, db, "rows"))
			require.Len(t, storetest.Rows(t, db, "chain"), 31)
		})
	}
}

func TestSnapshotHoldsNoDeletedBytes(t *testing.T) {
	db, path := withErasedRows(t), newPath(t)
	require.NoError(t, db.Snapshot(t.Context(), path))
	require.False(t, holdsErased(t, path))
	require.Equal(t, storetest.Rows(t, db, "rows"), storetest.Rows(t, mustOpen(t, path), "rows"))
	require.ErrorContains(t, db.Snapshot(t.Context(), db.path), "the store itself")
}

func TestSnapshotIsOneState(t *testing.T) {
	db := mustOpen(t, newPath(t))
	storetest.Fill(t, db, "filler between chain and head", 20_000, storetest.Numbered)
	require.NoError(t, db.Update(t.Context(), storetest.AppendToChain))
	path, done := newPath(t), make(chan error, 1)
	go func() { done <- db.Snapshot(t.Context(), path) }()
	for len(done) == 0 {
		require.NoError(t, db.Update(t.Context(), storetest.AppendToChain))
	}
	require.NoError(t, <-done)
	snapshot := mustOpen(t, path)
	require.Equal(t, fmt.Sprint(len(storetest.Rows(t, snapshot, "chain"))), storetest.Rows(t, snapshot, "head")["head"])
}

func TestOpenRemovesAnAbandonedDraft(t *testing.T) {
	path := newPath(t)
	require.NoError(t, mustOpen(t, path).Close())
	require.NoError(t, os.WriteFile(draftPath(path), []byte("half a compaction"), 0o600))
	mustOpen(t, path)
	require.NoFileExists(t, draftPath(path))
}
