package bolt

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
)

func newPath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "nearby.db") }

// mustOpen opens a store that is checked and closed after the test.
func mustOpen(tb testing.TB, path string) *DB {
	tb.Helper()
	db, err := Open(path)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		if !db.closed.Load() {
			require.NoError(tb, db.Check(context.Background()))
		}
		require.NoError(tb, db.Close())
	})
	return db
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (a, b store.DB) {
		db := mustOpen(t, newPath(t))
		return db, db
	})
}

func BenchmarkStore(b *testing.B) { storetest.Bench(b, mustOpen(b, newPath(b))) }
