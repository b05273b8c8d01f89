package storetest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/store"
)

// model is what a store should hold.
type model struct {
	tables   map[store.Name]map[string]string
	counters map[string]int64
}

// One table's name starts with the other's, to catch keys that run together.
var modelTables = []store.Name{"a", "ab"}

func (m model) clone() model {
	c := model{tables: map[store.Name]map[string]string{}, counters: map[string]int64{}}
	maps.Copy(c.counters, m.counters)
	for _, table := range modelTables {
		c.tables[table] = map[string]string{}
		maps.Copy(c.tables[table], m.tables[table])
	}
	return c
}

// randomKey favours the bytes at which ranges have their edge cases.
func randomKey(random *rand.Rand, shortest, longest int) string {
	key := make([]byte, shortest+random.IntN(longest-shortest+1))
	for i := range key {
		key[i] = "\x00b\xfe\xff"[random.IntN(4)]
	}
	return string(key)
}

func (m model) write(random *rand.Rand, w store.Writer) error {
	table, key := modelTables[random.IntN(2)], randomKey(random, 1, 3)
	switch random.IntN(5) {
	case 0, 1:
		m.tables[table][key] = strings.Repeat(randomKey(random, 1, 3), 1+random.IntN(300))
		return w.Put(table, []byte(key), []byte(m.tables[table][key]))
	case 2, 3:
		delete(m.tables[table], key)
		return w.Delete(table, []byte(key))
	}
	delta := random.Int64N(5) - 2
	m.counters[key] += delta
	return w.Add(key, delta)
}

// compare makes one random read of r.
func (m model) compare(t *testing.T, random *rand.Rand, r store.Reader) {
	table := modelTables[random.IntN(2)]
	rows := m.tables[table]
	switch random.IntN(6) {
	case 0:
		keys, want := make([][]byte, random.IntN(5)), [][]byte{}
		for i := range keys {
			keys[i] = []byte(randomKey(random, 0, 3))
			want = append(want, append([]byte(nil), rows[string(keys[i])]...))
		}
		got, err := r.Get(table, keys...)
		require.NoError(t, err)
		require.Equal(t, want, got)
	case 1:
		prefix, want := randomKey(random, 0, 1), maps.Clone(m.counters)
		maps.DeleteFunc(want, func(name string, n int64) bool { return n == 0 || !strings.HasPrefix(name, prefix) })
		got, err := r.Counters(prefix)
		require.NoError(t, err)
		require.Equal(t, want, got)
	case 2:
		got, err := r.Tables()
		require.NoError(t, err)
		require.ElementsMatch(t, slices.DeleteFunc(slices.Clone(modelTables), func(n store.Name) bool { return len(m.tables[n]) == 0 }), got)
	default:
		prefix, after, reverse := randomKey(random, 0, 2), randomKey(random, 0, 3), random.IntN(2) == 0
		keys := store.Range{Prefix: []byte(prefix), After: []byte(after), Reverse: reverse, Limit: random.IntN(4)}
		sorted := slices.Sorted(maps.Keys(rows))
		if reverse {
			slices.Reverse(sorted)
		}
		var want, got []string
		for _, key := range sorted {
			past := after == "" || reverse && key < after || !reverse && key > after
			if past && strings.HasPrefix(key, prefix) && (keys.Limit == 0 || len(want) < keys.Limit) {
				want = append(want, key+"="+rows[key])
			}
		}
		require.NoError(t, r.Scan(table, keys, func(key, value []byte) error {
			got = append(got, string(key)+"="+string(value))
			return nil
		}))
		require.Equal(t, want, got, "%+v", keys)
	}
}

func equalsModel(t *testing.T, a, b store.DB) {
	committed := model{}.clone()
	for seed := range uint64(60) {
		var next model
		var outcome error
		if seed%4 == 3 {
			outcome = errRefused
		}
		err := a.Update(t.Context(), func(w store.Writer) error {
			random := rand.New(rand.NewPCG(seed, 1))
			next = committed.clone()
			for range 20 {
				require.NoError(t, next.write(random, w))
				if random.IntN(2) == 0 {
					next.compare(t, random, w)
				}
			}
			return outcome
		})
		require.Equal(t, outcome, err)
		if err == nil {
			committed = next
		}
		require.NoError(t, b.View(t.Context(), func(r store.Reader) error {
			random := rand.New(rand.NewPCG(seed, 2))
			for range 10 {
				committed.compare(t, random, r)
			}
			return nil
		}))
	}
}

// Numbered is a row for Fill whose key and value sort as i does.
func Numbered(i int) (key, value string) { return fmt.Sprintf("%07d", i), fmt.Sprintf("value %07d", i) }

func longScans(t *testing.T, a, b store.DB) {
	const n = 6000
	Fill(t, a, "rows", n, Numbered)
	require.NoError(t, b.View(t.Context(), func(r store.Reader) error {
		for keys, want := range map[*store.Range]int{{}: n, {Reverse: true}: n, {Limit: 2048}: 2048, {Limit: 4500, Reverse: true}: 4500, {Limit: n + 1}: n} {
			var kept [][]byte
			require.NoError(t, r.Scan("rows", *keys, func(key, value []byte) error {
				if kept = append(kept, value); len(kept)%1000 == 0 {
					again, err := r.Get("rows", key)
					require.NoError(t, err)
					require.Equal(t, value, again[0])
				}
				return nil
			}))
			require.Len(t, kept, want)
			for i, got := range kept {
				if keys.Reverse {
					i = n - 1 - i
				}
				_, value := Numbered(i)
				require.Equal(t, value, string(got))
			}
		}
		require.Same(t, errRefused, r.Scan("rows", store.Range{}, func(_, _ []byte) error { return errRefused }))
		return nil
	}))
}

// scansPastDeletions empties whole pages inside a transaction, where bbolt's own cursor stops short.
func scansPastDeletions(t *testing.T, a, _ store.DB) {
	const n = 2000
	Fill(t, a, "rows", n, Numbered)
	for _, kept := range [][]string{{}, {"0000000"}, {"0001000"}, {"0000300", "0001500"}, {"0000000", "0001999"}} {
		require.Same(t, errRefused, a.Update(t.Context(), func(w store.Writer) error {
			for i := range n {
				if key, _ := Numbered(i); !slices.Contains(kept, key) {
					require.NoError(t, w.Delete("rows", []byte(key)))
				}
			}
			for _, keys := range []store.Range{{}, {Reverse: true}, {Reverse: true, Prefix: []byte("000")}} {
				got := []string{}
				require.NoError(t, w.Scan("rows", keys, func(key, _ []byte) error {
					got = append(got, string(key))
					return nil
				}))
				if keys.Reverse {
					slices.Reverse(got)
				}
				require.Equal(t, kept, got)
			}
			return errRefused
		}))
	}
}

func badRows(t *testing.T, a, _ store.DB) {
	random := rand.NewChaCha8([32]byte{})
	longest := make([]byte, store.MaxKeyBytes)
	_, _ = random.Read(longest)
	require.NoError(t, Put(t.Context(), a, "rows", string(longest), "v"))
	require.Equal(t, fault.TooLarge, fault.From(Put(t.Context(), a, "rows", string(longest)+"x", "v")).Kind)
	require.NoError(t, Put(t.Context(), a, "rows", strings.Repeat("x", 100_000), ""))
	require.ErrorContains(t, Put(t.Context(), a, "rows", "", "v"), "empty")
	require.ErrorContains(t, a.Update(t.Context(), func(w store.Writer) error { return w.Put("rows", []byte("k"), nil) }), "empty")
	require.Equal(t, map[string]string{string(longest): "v"}, Rows(t, a, "rows"))
}

func cancelledAndClosed(t *testing.T, a, _ store.DB) {
	get := func(r store.Reader) error {
		_, err := r.Get("rows", []byte("k"))
		return err
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	RequireUnavailable(t, Put(cancelled, a, "rows", "k", "v"))
	RequireUnavailable(t, a.View(cancelled, get))
	require.Empty(t, Rows(t, a, "rows"))

	require.NoError(t, a.Close())
	RequireUnavailable(t, Put(t.Context(), a, "rows", "k", "v"))
	RequireUnavailable(t, a.View(t.Context(), get))
	RequireUnavailable(t, a.Sync(t.Context()))
	RequireUnavailable(t, a.Compact(t.Context()))
	require.NoError(t, a.Close())
}
