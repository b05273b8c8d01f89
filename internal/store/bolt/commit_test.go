package bolt

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
)

func commits(t *testing.T, db *DB) (n int) {
	require.NoError(t, db.view(t.Context(), func(r *reader) error {
		n = r.tx.ID()
		return nil
	}))
	return n
}

func TestWaitingWritersShareACommitAndNobodyWaitsForATimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, began := mustOpen(t, newPath(t)), time.Now()
		require.NoError(t, storetest.Put(t.Context(), db, "rows", "lone", "v"))
		var order []string
		require.NoError(t, db.Follow(t.Context(), "rows", store.Follower{Apply: func(_, value []byte) error {
			order = append(order, string(value))
			return nil
		}}))
		before := commits(t, db)

		require.NoError(t, db.writing.take(t.Context()))
		var writers errgroup.Group
		var want []string
		for i := range 32 {
			want = append(want, strconv.Itoa(i))
			writers.Go(func() error { return storetest.Put(t.Context(), db, "rows", "k", strconv.Itoa(i)) })
			synctest.Wait()
		}
		impatient, cancel := context.WithCancel(t.Context())
		go func() { synctest.Wait(); cancel() }()
		storetest.RequireUnavailable(t, storetest.Put(impatient, db, "rows", "k", "given up"))
		db.writing.release()

		require.NoError(t, writers.Wait())
		require.Equal(t, before+1, commits(t, db))
		require.Equal(t, want, order)
		require.Zero(t, time.Since(began))
	})
}

func TestLargeWritersAreSpreadOverCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, newPath(t))
		before := commits(t, db)
		require.NoError(t, db.writing.take(t.Context()))
		var writers errgroup.Group
		for range 3 {
			writers.Go(func() error {
				return db.Update(t.Context(), func(w store.Writer) (err error) {
					for i := 0; i < groupChanges && err == nil; i++ {
						err = w.Add("n", 1)
					}
					return err
				})
			})
		}
		synctest.Wait()
		db.writing.release()
		require.NoError(t, writers.Wait())
		require.Equal(t, before+3, commits(t, db))
		require.EqualValues(t, 3*groupChanges, storetest.Counters(t, db)["n"])
	})
}
