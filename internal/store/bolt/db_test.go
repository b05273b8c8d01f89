package bolt

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/store"
)

func TestRowsSurviveCompactionAndReopening(t *testing.T) {
	const notes store.Table[string] = "notes"
	path := filepath.Join(t.TempDir(), "nearby.db")
	db, err := Open(path)
	require.NoError(t, err)
	require.NoError(t, db.Update(t.Context(), func(w store.Writer) error { return notes.Put(w, []byte("a"), "b") }))
	require.NoError(t, db.Compact(t.Context()))
	require.NoError(t, db.Check(t.Context()))
	require.NoError(t, db.Close())
	db, err = Open(path)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.View(t.Context(), func(r store.Reader) error {
		rows, err := notes.List(r, store.Range{Reverse: true})
		require.Equal(t, []string{"b"}, rows)
		return err
	}))
}
