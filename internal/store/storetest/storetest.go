// Package storetest is the contract suite that every store.DB passes, and the
// helpers that it shares with each backend's own tests.
package storetest

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/store"
)

// Open returns two nodes of one new, empty store, and closes them after the test.
// A backend with one node returns it twice.
type Open func(t *testing.T) (a, b store.DB)

// Run runs the contract suite.
func Run(t *testing.T, open Open) {
	for _, test := range []struct {
		name string
		run  func(t *testing.T, a, b store.DB)
	}{
		{"equals a model", equalsModel},
		{"long scans", longScans},
		{"scans past rows just deleted", scansPastDeletions},
		{"a view is one state", viewIsOneState},
		{"bad rows are refused", badRows},
		{"failures stay apart", failuresStayApart},
		{"a hot key", hotKey},
		{"no write skew", noWriteSkew},
		{"unrelated writers", unrelatedWriters},
		{"cancelled and closed", cancelledAndClosed},
		{"followers", followers},
		{"followers under load", followersUnderLoad},
		{"a failing follower", failingFollower},
		{"compaction under load", compactionUnderLoad},
		{"claims", claims},
		{"pruning", pruning},
	} {
		t.Run(test.name, func(t *testing.T) {
			a, b := open(t)
			test.run(t, a, b)
		})
	}
	t.Run("copying", func(t *testing.T) {
		from, _ := open(t)
		to, _ := open(t)
		Copying(t, from, to)
	})
}

var errRefused = errors.New("refused by the test")

// Put writes one row, or deletes it if value is empty.
func Put(ctx context.Context, db store.DB, table store.Name, key, value string) error {
	return db.Update(ctx, func(w store.Writer) error {
		if value == "" {
			return w.Delete(table, []byte(key))
		}
		return w.Put(table, []byte(key), []byte(value))
	})
}

// Fill writes n rows in one transaction.
func Fill(tb testing.TB, db store.DB, table store.Name, n int, row func(i int) (key, value string)) {
	tb.Helper()
	require.NoError(tb, db.Update(tb.Context(), func(w store.Writer) error {
		for i := range n {
			key, value := row(i)
			if err := w.Put(table, []byte(key), []byte(value)); err != nil {
				return err
			}
		}
		return nil
	}))
}

// Rows returns a whole table.
func Rows(tb testing.TB, db store.DB, table store.Name) map[string]string {
	tb.Helper()
	rows := map[string]string{}
	require.NoError(tb, db.View(tb.Context(), func(r store.Reader) error {
		return r.Scan(table, store.Range{}, func(key, value []byte) error {
			rows[string(key)] = string(value)
			return nil
		})
	}))
	return rows
}

// Counters returns every counter.
func Counters(tb testing.TB, db store.DB) (counters map[string]int64) {
	tb.Helper()
	require.NoError(tb, db.View(tb.Context(), func(r store.Reader) (err error) {
		counters, err = r.Counters("")
		return err
	}))
	return counters
}

// RequireUnavailable fails the test unless err reports an outage.
func RequireUnavailable(tb testing.TB, err error) {
	tb.Helper()
	require.Error(tb, err)
	require.Equal(tb, fault.Unavailable, fault.From(err).Kind, "%v", err)
}

// Mirror is a follower that holds a copy of its table.
type Mirror struct {
	mu     sync.Mutex
	rows   map[string]string
	resets int
}

// NewMirror follows a table, with replay. It refuses a row whose value is "poison".
func NewMirror(tb testing.TB, db store.DB, table store.Name) *Mirror {
	tb.Helper()
	m := &Mirror{rows: map[string]string{}}
	require.NoError(tb, db.Follow(tb.Context(), table, store.Follower{Replay: true, Reset: m.reset, Apply: m.apply}))
	return m
}

func (m *Mirror) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.rows)
	m.resets++
}

func (m *Mirror) apply(key, value []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case value == nil:
		delete(m.rows, string(key))
	case string(value) == "poison":
		return errRefused
	default:
		m.rows[string(key)] = string(value)
	}
	return nil
}

// Rows returns what the mirror holds.
func (m *Mirror) Rows() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.rows)
}

// Resets returns how often the mirror has been reset.
func (m *Mirror) Resets() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.resets
}
