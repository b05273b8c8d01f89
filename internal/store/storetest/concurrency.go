package storetest

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"nearby/internal/store"
)

// together runs n workers at once, half on each node.
func together(t *testing.T, a, b store.DB, n int, work func(db store.DB, worker int) error) {
	t.Helper()
	var workers errgroup.Group
	for i := range n {
		workers.Go(func() error { return work([]store.DB{a, b}[i%2], i) })
	}
	require.NoError(t, workers.Wait())
}

func viewIsOneState(t *testing.T, a, b store.DB) {
	require.NoError(t, Put(t.Context(), a, "rows", "k", "old"))
	var writer errgroup.Group
	require.NoError(t, a.View(t.Context(), func(r store.Reader) error {
		before, err := r.Get("rows", []byte("k"))
		require.NoError(t, err)
		writer.Go(func() error { return Put(t.Context(), b, "rows", "k", "new") })
		require.NoError(t, writer.Wait())
		after, err := r.Get("rows", []byte("k"))
		require.Equal(t, before, after)
		return err
	}))
	require.Equal(t, "new", Rows(t, a, "rows")["k"])
}

func failuresStayApart(t *testing.T, a, b store.DB) {
	mirror := NewMirror(t, a, "rows")
	together(t, a, b, 60, func(db store.DB, i int) (err error) {
		defer func() {
			if p := recover(); (p == "boom") != (i%3 == 2) {
				err = fmt.Errorf("worker %d recovered %v", i, p)
			}
		}()
		want := []error{nil, errRefused, nil}[i%3]
		got := db.Update(t.Context(), func(w store.Writer) error {
			key, value := Numbered(i)
			err := errors.Join(w.Put("rows", []byte(key), []byte(value)), w.Put("last", []byte("k"), []byte{byte(i)}), w.Add("n", 1))
			if err != nil {
				return err
			}
			if i%3 == 2 {
				panic("boom")
			}
			return want
		})
		if got != want { //nolint:errorlint // It must pass through unwrapped.
			return fmt.Errorf("worker %d: %w", i, got)
		}
		return nil
	})
	want := map[string]string{}
	for i := 0; i < 60; i += 3 {
		key, value := Numbered(i)
		want[key] = value
	}
	require.Equal(t, want, Rows(t, a, "rows"))
	require.Zero(t, Rows(t, a, "last")["k"][0]%3)
	require.Equal(t, map[string]int64{"n": 20}, Counters(t, b))
	require.NoError(t, a.Sync(t.Context()))
	require.Equal(t, want, mirror.Rows())
}

// AppendToChain adds an entry to a log whose every writer reads and moves one head.
func AppendToChain(w store.Writer) error {
	const head store.Table[int] = "head"
	n, _, err := head.Get(w, []byte("head"))
	if err != nil {
		return err
	}
	key, value := Numbered(n)
	return errors.Join(w.Put("chain", []byte(key), []byte(value)), head.Put(w, []byte("head"), n+1))
}

func hotKey(t *testing.T, a, b store.DB) {
	together(t, a, b, 32, func(db store.DB, _ int) (err error) {
		for i := 0; i < 8 && err == nil; i++ {
			err = db.Update(t.Context(), AppendToChain)
		}
		return err
	})
	require.Len(t, Rows(t, a, "chain"), 32*8)
}

func noWriteSkew(t *testing.T, a, b store.DB) {
	const seats = 5
	together(t, a, b, 32, func(db store.DB, i int) error {
		return db.Update(t.Context(), func(w store.Writer) error {
			taken, err := store.Table[int]("seats").List(w, store.Range{})
			if err != nil || len(taken) >= seats {
				return err
			}
			return store.Table[int]("seats").Put(w, []byte{byte(i)}, i)
		})
	})
	require.Len(t, Rows(t, a, "seats"), seats)
}

func unrelatedWriters(t *testing.T, a, b store.DB) {
	const own store.Table[int] = "own"
	together(t, a, b, 32, func(db store.DB, worker int) (err error) {
		for i := 0; i < 8 && err == nil; i++ {
			err = db.Update(t.Context(), func(w store.Writer) error {
				key := []byte{byte(worker), byte(i / 2)}
				n, _, err := own.Get(w, key)
				return errors.Join(err, own.Put(w, key, n+1), w.Add("writes", 1))
			})
		}
		return err
	})
	rows := Rows(t, a, own.Name())
	require.Len(t, rows, 32*4)
	for _, n := range rows {
		require.Equal(t, "2", n)
	}
	require.Equal(t, map[string]int64{"writes": 32 * 8}, Counters(t, a))
}

func followers(t *testing.T, a, b store.DB) {
	ctx := t.Context()
	require.NoError(t, Put(ctx, a, "rows", "before", "1"))
	here, there := NewMirror(t, a, "rows"), NewMirror(t, b, "rows")
	late := &Mirror{rows: map[string]string{}}
	require.NoError(t, b.Follow(ctx, "rows", store.Follower{Apply: late.apply}))
	require.Equal(t, map[string]string{"before": "1"}, here.Rows())

	require.NoError(t, Put(ctx, a, "rows", "after", "2"))
	require.NoError(t, Put(ctx, a, "other", "other", "3"))
	require.NoError(t, b.Sync(ctx))
	require.Equal(t, map[string]string{"after": "2"}, late.Rows())

	require.NoError(t, Put(ctx, a, "rows", "before", ""))
	require.Equal(t, map[string]string{"after": "2"}, here.Rows(), "Update returns after its own node's followers know")
	require.NoError(t, b.Sync(ctx))
	require.Equal(t, map[string]string{"after": "2"}, there.Rows())
	require.Zero(t, here.Resets()+there.Resets())
}

func followersUnderLoad(t *testing.T, a, b store.DB) {
	mirrors := map[store.DB]*Mirror{a: NewMirror(t, a, "rows"), b: NewMirror(t, b, "rows")}
	together(t, a, b, 16, func(db store.DB, worker int) error {
		other := []store.DB{b, a}[worker%2]
		for i := range 15 {
			key, value := strconv.Itoa(worker), strconv.Itoa(i)
			if err := errors.Join(Put(t.Context(), db, "rows", "shared", key), Put(t.Context(), db, "rows", key, value), other.Sync(t.Context())); err != nil {
				return err
			}
			if got := mirrors[other].Rows()[key]; got != value {
				return fmt.Errorf("after Sync, row %s is %q and not %q", key, got, value)
			}
		}
		return nil
	})
	for db, mirror := range mirrors {
		require.NoError(t, db.Sync(t.Context()))
		require.Equal(t, Rows(t, db, "rows"), mirror.Rows())
		require.Zero(t, mirror.Resets())
	}
}

func failingFollower(t *testing.T, a, _ store.DB) {
	ctx := t.Context()
	mirror, bystander := NewMirror(t, a, "rows"), NewMirror(t, a, "other")
	require.NoError(t, Put(ctx, a, "rows", "bad", "poison"))
	RequireUnavailable(t, a.Sync(ctx))
	require.NoError(t, Put(ctx, a, "rows", "good", "1"))
	require.NoError(t, Put(ctx, a, "other", "k", "2"))
	require.Equal(t, map[string]string{"k": "2"}, bystander.Rows())
	RequireUnavailable(t, a.Sync(ctx))
	require.Same(t, errRefused, a.Follow(ctx, "rows", store.Follower{Replay: true, Apply: (&Mirror{rows: map[string]string{}}).apply}))

	require.NoError(t, Put(ctx, a, "rows", "bad", ""))
	require.NoError(t, a.Sync(ctx))
	require.Equal(t, map[string]string{"good": "1"}, mirror.Rows())
	require.Zero(t, bystander.Resets())
}

func compactionUnderLoad(t *testing.T, a, b store.DB) {
	Fill(t, a, "ballast", 5000, Numbered)
	mirror := NewMirror(t, b, "chain")
	var finished atomic.Bool
	var appended atomic.Int64
	together(t, a, b, 5, func(db store.DB, worker int) (err error) {
		if worker == 0 {
			defer finished.Store(true)
			return errors.Join(db.Compact(t.Context()), db.Compact(t.Context()), db.Compact(t.Context()))
		}
		for err == nil && !finished.Load() {
			key, _ := Numbered(int(appended.Add(1)))
			err = db.Update(t.Context(), func(w store.Writer) error {
				return errors.Join(AppendToChain(w), w.Delete("ballast", []byte(key)), w.Add("n", 1))
			})
			err = errors.Join(err, db.View(t.Context(), func(r store.Reader) error {
				values, err := r.Get("ballast", []byte("0000000"), []byte(key))
				if err == nil && (values[0] == nil || values[1] != nil) {
					return errors.New("a reader saw an old or partial state")
				}
				return err
			}))
		}
		return err
	})
	n := appended.Load()
	require.Len(t, Rows(t, a, "chain"), int(n))
	require.Len(t, Rows(t, a, "ballast"), max(1, 5000-int(n)))
	require.Equal(t, n, Counters(t, a)["n"])
	require.NoError(t, b.Sync(t.Context()))
	require.Equal(t, Rows(t, a, "chain"), mirror.Rows())
}
