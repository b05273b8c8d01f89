package postgres

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/servers"
)

// onDemand is a node that reads the change log and tidies only when it is told to.
func onDemand() timing {
	t := defaultTiming
	t.poll, t.tidy, t.grace, t.sync = time.Hour, time.Hour, 20*time.Millisecond, t.call
	return t
}

func mustOpen(tb testing.TB, url string, t timing) *DB {
	tb.Helper()
	db, err := open(tb.Context(), url, t)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, db.Close()) })
	return db
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (a, b store.DB) {
		url, busy := servers.PostgresURL(t), onDemand()
		busy.tidy = 20 * time.Millisecond
		return mustOpen(t, url, busy), mustOpen(t, url, onDemand())
	})
}

func BenchmarkStore(b *testing.B) {
	storetest.Bench(b, mustOpen(b, servers.NewPostgres(b).URL("postgres"), defaultTiming))
}
