package postgres

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/servers"
)

func execute(tb testing.TB, db *DB, sql string) {
	tb.Helper()
	_, err := db.pool.Exec(context.Background(), sql)
	require.NoError(tb, err)
}

func ask[T any](tb testing.TB, db *DB, sql string, args ...any) (answer T) {
	tb.Helper()
	require.NoError(tb, db.pool.QueryRow(tb.Context(), sql, args...).Scan(&answer))
	return answer
}

func TestNodesStartTogether(t *testing.T) {
	url := servers.PostgresURL(t)
	var nodes errgroup.Group
	for range 6 {
		nodes.Go(func() error {
			db, err := Open(t.Context(), url)
			if err != nil {
				return err
			}
			defer db.Close()
			return store.Claim(t.Context(), db, "secret", "same", context.Canceled)
		})
	}
	require.NoError(t, nodes.Wait())
	require.Equal(t, store.FormatVersion, ask[int](t, mustOpen(t, url, onDemand()), "SELECT sum(format) FROM nearby_store"))
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	url := servers.PostgresURL(t)
	running := mustOpen(t, url, onDemand())
	execute(t, running, "UPDATE nearby_store SET format = format + 1")
	_, err := Open(t.Context(), url)
	require.ErrorIs(t, err, store.ErrNewer)
	storetest.RequireUnavailable(t, running.Sync(t.Context()))

	execute(t, running, "UPDATE nearby_store SET format = format - 1")
	execute(t, running, "INSERT INTO nearby_migrations (version_id, is_applied) VALUES (9999, true)")
	_, err = Open(t.Context(), url)
	require.ErrorIs(t, err, store.ErrNewer)
}

func TestErrorsNeverQuoteThePassword(t *testing.T) {
	for _, url := range []string{
		"postgres://u:hunter2@localhost:port/db",
		"postgres://u:%zzhunter2@localhost/db",
		"postgres://u:hunter2@localhost/db?sslmode=perhaps",
		"postgres://localhost:1/hunter2@localhost/db",
		"password='hunter2 host=localhost",
	} {
		_, err := parseURL(url)
		require.Error(t, err, url)
		require.NotContains(t, err.Error(), "hunter2")
	}
	_, err := Open(t.Context(), strings.Replace(servers.PostgresURL(t), "nearby@", "stranger:hunter2@", 1))
	require.ErrorContains(t, err, "stranger")
	require.NotContains(t, err.Error(), "hunter2")
}

func TestCommitsAreSynchronousWhateverTheDefault(t *testing.T) {
	db := mustOpen(t, servers.PostgresURL(t)+"&synchronous_commit=off", onDemand())
	require.Equal(t, "on", ask[string](t, db, "SHOW synchronous_commit"))
}
