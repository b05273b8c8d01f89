package postgres

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/store"
	"nearby/internal/store/bolt"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/servers"
)

func TestCompactLeavesNoDeletedRowVersion(t *testing.T) {
	a, b := twoNodes(t)
	execute(t, a, "CREATE EXTENSION pageinspect")
	versions := func(table string) int {
		return ask[int](t, a, `
			SELECT count(*) FROM generate_series(0, pg_relation_size($1::text::regclass) / 8192 - 1) page,
				heap_page_items(get_raw_page($1, page::int))
			WHERE position('ERASED' IN t_data) > 0`, table)
	}
	mirror := storetest.NewMirror(t, a, "rows")
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "ERASED key", "ERASED value"))
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "kept", "v"))

	require.NoError(t, b.View(t.Context(), func(old store.Reader) error {
		_, err := old.Get("rows", []byte("kept"))
		require.NoError(t, storetest.Put(t.Context(), a, "rows", "ERASED key", ""))
		require.Equal(t, []int{1, 2}, []int{versions("nearby_rows"), versions("nearby_changes")})
		a.timing.oldReaders = 200 * time.Millisecond
		require.ErrorContains(t, a.Compact(t.Context()), "can still see the deleted rows")
		return err
	}))

	a.timing.oldReaders = defaultTiming.oldReaders
	require.NoError(t, a.Compact(t.Context()))
	require.Zero(t, versions("nearby_rows")+versions("nearby_changes"))
	require.NoError(t, a.Sync(t.Context()))
	require.Zero(t, mirror.Resets())

	execute(t, a, "ANALYZE")
	require.Zero(t, ask[int](t, a, "SELECT count(*) FROM pg_stats WHERE tablename = 'nearby_rows' AND attname <> 'tbl'"))
}

func TestFoldingKeepsCountersSmall(t *testing.T) {
	db := mustOpen(t, servers.PostgresURL(t), onDemand())
	for _, delta := range []int64{5, -2, 4} {
		require.NoError(t, db.Update(t.Context(), func(w store.Writer) error { return w.Add("n", delta) }))
	}
	require.NoError(t, db.tidy(t.Context(), foldSQL))
	require.Equal(t, 1, ask[int](t, db, "SELECT count(*) FROM nearby_counts"))
	require.Equal(t, map[string]int64{"n": 7}, storetest.Counters(t, db))
}

func TestCopyFromAnEmbeddedStore(t *testing.T) {
	embedded, err := bolt.Open(filepath.Join(t.TempDir(), "nearby.db"))
	require.NoError(t, err)
	defer embedded.Close()
	storetest.Copying(t, embedded, mustOpen(t, servers.PostgresURL(t), onDemand()))
}
