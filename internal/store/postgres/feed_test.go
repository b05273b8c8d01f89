package postgres

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
	"nearby/internal/testkit/servers"
)

func twoNodes(t *testing.T) (a, b *DB) {
	url := servers.PostgresURL(t)
	return mustOpen(t, url, onDemand()), mustOpen(t, url, onDemand())
}

// holdOpen writes a row, and keeps its transaction open until commit is called.
func holdOpen(t *testing.T, db *DB, key string) (commit func() error) {
	w := &writer{tx: tx{ctx: t.Context(), db: db, begin: beginShared}, rows: map[store.Name]map[string][]byte{}}
	t.Cleanup(w.end)
	require.NoError(t, w.Put("rows", []byte(key), []byte("v")))
	w.flush()
	require.NoError(t, w.send())
	return w.commit
}

func TestACommitOutOfOrderIsNotSkipped(t *testing.T) {
	a, b := twoNodes(t)
	mirror := storetest.NewMirror(t, b, "rows")
	commit := holdOpen(t, a, "early")
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "late", "v"))
	require.NoError(t, b.Sync(t.Context()))
	require.Equal(t, map[string]string{"late": "v"}, mirror.Rows())

	// Pruning twice drops all that b has seen, while the early writer is still running.
	require.NoError(t, a.tidy(t.Context(), pruneSQL, time.Duration(0)))
	require.NoError(t, b.Sync(t.Context()))
	require.NoError(t, commit())
	require.NoError(t, a.tidy(t.Context(), pruneSQL, time.Duration(0)))
	require.Equal(t, 1, ask[int](t, a, "SELECT count(*) FROM nearby_changes"))

	require.NoError(t, b.Sync(t.Context()))
	require.Equal(t, map[string]string{"early": "v", "late": "v"}, mirror.Rows())
	require.Zero(t, mirror.Resets())
}

func TestFollowWaitsForAWriterThatIsNotLogging(t *testing.T) {
	a, b := twoNodes(t)
	commit := holdOpen(t, a, "unlogged")
	var keys []string
	var following errgroup.Group
	following.Go(func() error {
		return b.Follow(t.Context(), "rows", store.Follower{Replay: true, Apply: func(key, _ []byte) error {
			keys = append(keys, string(key))
			return nil
		}})
	})
	require.Eventually(t, func() bool {
		return ask[bool](t, a, "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation = 'nearby_gate'::regclass)")
	}, 4*time.Second, 2*time.Millisecond)
	require.NoError(t, commit())
	require.NoError(t, following.Wait())
	require.Equal(t, []string{"unlogged"}, keys)
}

func TestANodeBehindThePruningIsReset(t *testing.T) {
	a, b := twoNodes(t)
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "gone", "v"))
	mirror := storetest.NewMirror(t, b, "rows")
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "gone", ""))
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "new", "v"))
	for _, age := range []time.Duration{time.Hour, 0} {
		require.Equal(t, 2, ask[int](t, a, "SELECT count(*) FROM nearby_changes"))
		require.NoError(t, a.tidy(t.Context(), pruneSQL, age))
		require.NoError(t, a.tidy(t.Context(), pruneSQL, age))
	}
	require.Zero(t, ask[int](t, a, "SELECT count(*) FROM nearby_changes"))
	require.NoError(t, b.Sync(t.Context()))
	require.Equal(t, map[string]string{"new": "v"}, mirror.Rows())
	require.Equal(t, 1, mirror.Resets())
}

func TestARestoredDatabaseResetsFollowers(t *testing.T) {
	a, b := twoNodes(t)
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "lost", "v"))
	mirror := storetest.NewMirror(t, b, "rows")
	// What a dump from a much older server leaves behind.
	execute(t, a, `
		TRUNCATE nearby_store, nearby_rows, nearby_followed;
		INSERT INTO nearby_store VALUES (1);
		INSERT INTO nearby_rows VALUES ('rows', 'restored', 'v');
		INSERT INTO nearby_changes VALUES ('900000000', 'rows', '{restored}');
		UPDATE nearby_horizon SET pruned = '900000000:900000000:', mark = '900000000:900000000:'`)
	require.NoError(t, b.Sync(t.Context()))
	require.Zero(t, ask[int](t, a, "SELECT count(*) FROM nearby_changes"))
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "later", "v"))
	require.NoError(t, b.Sync(t.Context()))
	require.Equal(t, map[string]string{"restored": "v", "later": "v"}, mirror.Rows())
	require.Equal(t, 1, mirror.Resets())
}

func TestTheLogHoldsOnlyTheKeysOfFollowedTables(t *testing.T) {
	a, b := twoNodes(t)
	storetest.NewMirror(t, b, "rows")
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "k", "secret"))
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "never there", ""))
	require.NoError(t, storetest.Put(t.Context(), a, "other", "j", "secret"))
	require.JSONEq(t, `[{"tbl": "rows", "keys": ["\\x6b"]}]`, ask[string](t, a, "SELECT jsonb_agg(to_jsonb(c) - 'xid')::text FROM nearby_changes c"))
}

func TestAnIdleNodeKeepsUp(t *testing.T) {
	url := servers.PostgresURL(t)
	a, b := mustOpen(t, url, onDemand()), mustOpen(t, url, defaultTiming)
	mirror := storetest.NewMirror(t, b, "rows")
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "k", "v"))
	require.Eventually(t, func() bool { return mirror.Rows()["k"] == "v" }, 5*time.Second, 5*time.Millisecond)
}

func TestSyncNeverRidesOnAnEarlierRound(t *testing.T) {
	a, b := twoNodes(t)
	entered, proceed := make(chan struct{}), make(chan struct{})
	require.NoError(t, b.Follow(t.Context(), "slow", store.Follower{Apply: func(_, _ []byte) error {
		close(entered)
		<-proceed
		return nil
	}}))
	mirror := storetest.NewMirror(t, b, "rows")
	require.NoError(t, storetest.Put(t.Context(), a, "slow", "k", "v"))
	var callers errgroup.Group
	callers.Go(func() error { return b.Sync(t.Context()) })
	<-entered

	require.NoError(t, storetest.Put(t.Context(), a, "rows", "k", "v"))
	go func() {
		<-b.feed.wanted // The caller below has arrived.
		b.feed.wanted <- struct{}{}
		close(proceed)
	}()
	require.NoError(t, b.Sync(t.Context()))
	require.Equal(t, map[string]string{"k": "v"}, mirror.Rows())
	require.NoError(t, callers.Wait())
}

func TestAStalledServerIsAnOutage(t *testing.T) {
	a, b := twoNodes(t)
	b.timing.call, b.timing.sync = 100*time.Millisecond, 50*time.Millisecond
	stall := &tx{ctx: t.Context(), db: a, begin: []string{"BEGIN", "LOCK nearby_rows"}}
	defer stall.end()
	require.NoError(t, stall.send())
	storetest.RequireUnavailable(t, b.Sync(t.Context()))
	storetest.RequireUnavailable(t, storetest.Put(t.Context(), b, "rows", "k", "v"))
	storetest.RequireUnavailable(t, b.View(t.Context(), func(r store.Reader) error {
		_, err := r.Get("rows", []byte("k"))
		return err
	}))
	stall.end()
	require.Eventually(t, func() bool { return b.Sync(t.Context()) == nil }, 10*time.Second, 5*time.Millisecond)
}

func TestNodesRecoverFromACrash(t *testing.T) {
	server := servers.NewPostgres(t)
	a, b := mustOpen(t, server.URL("postgres"), defaultTiming), mustOpen(t, server.URL("postgres"), defaultTiming)
	mirror := storetest.NewMirror(t, b, "rows")
	require.NoError(t, storetest.Put(t.Context(), a, "rows", "before", "v"))

	server.Kill()
	storetest.RequireUnavailable(t, b.Sync(t.Context()))
	storetest.RequireUnavailable(t, storetest.Put(t.Context(), a, "rows", "during", "v"))

	require.NoError(t, server.Start(t.Context()))
	require.Eventually(t, func() bool { return storetest.Put(t.Context(), a, "rows", "after", "v") == nil }, 20*time.Second, 10*time.Millisecond)
	require.Eventually(t, func() bool { return b.Sync(t.Context()) == nil }, 20*time.Second, 10*time.Millisecond)
	require.True(t, maps.Equal(map[string]string{"before": "v", "after": "v"}, mirror.Rows()), mirror.Rows())
	require.Positive(t, mirror.Resets())
}
