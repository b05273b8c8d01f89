package storetest

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/store"
)

func claims(t *testing.T, a, b store.DB) {
	var winners, winner atomic.Int64
	together(t, a, b, 16, func(db store.DB, i int) error {
		err := store.Claim(t.Context(), db, "secret", strconv.Itoa(i), errRefused)
		if err == nil {
			winners.Add(1)
			winner.Store(int64(i))
		} else if !errors.Is(err, errRefused) {
			return err
		}
		return nil
	})
	require.EqualValues(t, 1, winners.Load())
	require.NoError(t, store.Claim(t.Context(), b, "secret", strconv.FormatInt(winner.Load(), 10), errRefused))
	require.NoError(t, store.Claim(t.Context(), b, "cloak", "other", errRefused))
}

// hooked calls before ahead of each Update, which it can refuse.
type hooked struct {
	store.DB
	before func() error
}

func (h hooked) Update(ctx context.Context, write func(store.Writer) error) error {
	if err := h.before(); err != nil {
		return err
	}
	return h.DB.Update(ctx, write)
}

func pruning(t *testing.T, a, b store.DB) {
	const ages store.Table[int] = "ages"
	Fill(t, a, ages.Name(), 5000, func(i int) (string, string) {
		key, _ := Numbered(i)
		return key, strconv.Itoa(i % 2)
	})
	old := func(_ []byte, age int) bool { return age > 0 }

	n, err := store.Prune(t.Context(), a, ages, store.Range{Prefix: []byte("000499")}, old)
	require.NoError(t, err)
	require.Equal(t, 5, n)

	renewing := hooked{a, func() error {
		return errors.Join(Put(t.Context(), b, ages.Name(), "0000001", "0"), Put(t.Context(), b, ages.Name(), "0000003", ""))
	}}
	n, err = store.Prune(t.Context(), renewing, ages, store.Range{}, old)
	require.NoError(t, err)
	require.Equal(t, 2500-5-2, n)
	rows := Rows(t, a, ages.Name())
	require.Len(t, rows, 2501)
	require.Equal(t, "0", rows["0000001"], "a row renewed between the scan and the delete stays")
}

// Copying tests store.Copy between two empty stores, which may be of different kinds.
func Copying(t *testing.T, from, to store.DB) {
	ctx := t.Context()
	Fill(t, from, "big", 10_500, Numbered)
	Fill(t, from, "small", 3, Numbered)
	require.NoError(t, store.Claim(ctx, from, "secret", "mine", errRefused))
	require.NoError(t, from.Update(ctx, func(w store.Writer) error { return w.Add("n", 7) }))

	updates := 0
	failing := hooked{to, func() error {
		if updates++; updates > 2 {
			return errRefused
		}
		return nil
	}}
	require.ErrorIs(t, store.Copy(ctx, from, failing), errRefused)
	require.NotEmpty(t, Rows(t, to, "big"))
	require.ErrorIs(t, store.Claim(ctx, to, "secret", "mine", errRefused), store.ErrPartialCopy)
	require.ErrorIs(t, store.Copy(ctx, to, from), store.ErrPartialCopy)

	require.NoError(t, Put(ctx, from, "big", "0000001", ""))
	require.NoError(t, store.Copy(ctx, from, to))
	require.Equal(t, Rows(t, from, "big"), Rows(t, to, "big"))
	require.Equal(t, Rows(t, from, "small"), Rows(t, to, "small"))
	require.Equal(t, map[string]int64{"n": 7}, Counters(t, to))
	require.ErrorIs(t, store.Claim(ctx, to, "secret", "another", errRefused), errRefused)
	require.NoError(t, store.Claim(ctx, to, "secret", "mine", errRefused))

	require.ErrorIs(t, store.Copy(ctx, from, to), store.ErrNotEmpty)
	require.NoError(t, store.Claim(ctx, to, "secret", "mine", errRefused), "a refused copy leaves no mark")
}
