package auditlog

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/authz"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/store"
	"nearby/internal/store/bolt"
	"nearby/internal/store/storetest"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type fixture struct {
	*Log
	t     *testing.T
	staff authz.Caller
	added int
}

func keysFor(t *testing.T, letter string) *privacy.Keys {
	keys, err := privacy.NewKeys(strings.Repeat(letter, 32))
	require.NoError(t, err)
	return keys
}

// newFixture returns a log whose entry n was made n hours after the epoch.
func newFixture(t *testing.T, size int) *fixture {
	db, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	f := &fixture{Log: New(db, keysFor(t, "k")), t: t}
	who := person.Identity{Issuer: "local", Subject: "officer"}
	f.staff = authz.Caller{ID: f.keys.PersonID(who), Identity: who, Roles: authz.Privacy}
	f.add(size)
	return f
}

func (f *fixture) change(write func(store.Writer) error) {
	require.NoError(f.t, f.db.Update(f.t.Context(), write))
}

func (f *fixture) add(n int) {
	f.change(func(w store.Writer) error {
		for i := f.added + 1; i <= f.added+n; i++ {
			if err := f.Append(w, f.staff, Deed{Action: Export, Person: person.ID{1, byte(i)}}, epoch.Add(time.Duration(i)*time.Hour)); err != nil {
				return err
			}
		}
		return nil
	})
	f.added += n
}

func (f *fixture) value(table store.Name, key []byte) []byte {
	return []byte(storetest.Rows(f.t, f.db, table)[string(key)])
}

func (f *fixture) put(table store.Name, key, value []byte) {
	f.change(func(w store.Writer) error { return w.Put(table, key, value) })
}

func (f *fixture) remove(numbers ...uint64) {
	for _, n := range numbers {
		f.change(func(w store.Writer) error { return entries.Delete(w, numberKey(n)) })
	}
}

func (f *fixture) edit(n uint64, from, to string) {
	value := f.value(entries.Name(), numberKey(n))
	require.Contains(f.t, string(value), from)
	f.put(entries.Name(), numberKey(n), bytes.Replace(value, []byte(from), []byte(to), 1))
}

func (f *fixture) verify(checkpoint string) Verdict {
	verdict, err := f.Verify(f.t.Context(), checkpoint)
	require.NoError(f.t, err)
	return verdict
}

func (f *fixture) pruneThrough(n int) {
	require.NoError(f.t, f.Prune(f.t.Context(), epoch.Add(time.Duration(n)*time.Hour+time.Minute)))
}

func TestTamperingIsFoundAndNewEntriesDoNotCoverIt(t *testing.T) {
	for name, c := range map[string]struct {
		tamper func(*fixture)
		at     uint64
	}{
		"an edit":        {func(f *fixture) { f.edit(4, "person.export", "person.read") }, 4},
		"a gap":          {func(f *fixture) { f.remove(4) }, 4},
		"a cut start":    {func(f *fixture) { f.remove(1, 2) }, 1},
		"a cut tail":     {func(f *fixture) { f.remove(9, 10) }, 9},
		"a moved entry":  {func(f *fixture) { f.put(entries.Name(), numberKey(4), f.value(entries.Name(), numberKey(5))) }, 4},
		"a mangled row":  {func(f *fixture) { f.put(entries.Name(), numberKey(4), []byte("x")) }, 4},
		"a mangled head": {func(f *fixture) { f.put(ends.Name(), []byte(head), []byte("x")) }, 11},
		"a cut tail with no head": {func(f *fixture) {
			f.remove(9, 10)
			f.change(func(w store.Writer) error { return ends.Delete(w, []byte(head)) })
		}, 9},
		"a cut tail with a new head": {func(f *fixture) {
			f.remove(9, 10)
			hash := f.value(entries.Name(), numberKey(8))[:hashSize]
			f.change(func(w store.Writer) error { return ends.Put(w, []byte(head), end{8, hash, hash}) })
		}, 9},
		"a cut start with a new mark": {func(f *fixture) {
			hash := f.value(entries.Name(), numberKey(2))[:hashSize]
			f.remove(1, 2)
			f.change(func(w store.Writer) error { return New(f.db, keysFor(f.t, "x")).putEnd(w, start, 2, hash) })
		}, 3},
		"an entry under another key": {func(f *fixture) {
			f.change(func(w store.Writer) error {
				return New(f.db, keysFor(f.t, "x")).Append(w, f.staff, Deed{Action: Erase}, epoch)
			})
		}, 11},
		"a backdated entry": {func(f *fixture) { f.edit(1, "2030", "2001"); f.pruneThrough(0) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 10)
			require.True(t, f.verify("").Intact)
			c.tamper(f)
			for range 2 {
				verdict := f.verify("")
				assert.False(t, verdict.Intact)
				assert.Equal(t, c.at, verdict.BrokenAt, verdict.Problem)
				assert.Empty(t, verdict.Checkpoint)
				f.add(3)
			}
			assert.NoError(t, f.db.View(t.Context(), func(r store.Reader) error { _, err := f.List(r, Filter{}, store.Page{}); return err }))
		})
	}
}

func TestOnlyACheckpointShowsAReturnToAnOlderState(t *testing.T) {
	f := newFixture(t, 8)
	oldHead := f.value(ends.Name(), []byte(head))
	f.add(2)
	checkpoint := f.verify("").Checkpoint
	f.add(1)
	assert.True(t, f.verify(checkpoint).Intact)

	f.remove(9, 10, 11)
	f.put(ends.Name(), []byte(head), oldHead)
	assert.True(t, f.verify("").Intact)
	assert.EqualValues(t, 9, f.verify(checkpoint).BrokenAt)
	f.add(5)
	assert.EqualValues(t, 10, f.verify(checkpoint).BrokenAt)

	_, err := f.Verify(t.Context(), "10")
	assert.ErrorContains(t, err, "checkpoint")
}

func TestTheChainVerifiesAfterPruning(t *testing.T) {
	f := newFixture(t, 3*batchRows)
	checkpoint := f.verify("").Checkpoint
	f.pruneThrough(batchRows + 7)
	assert.Equal(t, Verdict{Intact: true, Checked: 2*batchRows - 7, Pruned: batchRows + 7, Checkpoint: checkpoint}, f.verify(checkpoint))

	f.pruneThrough(f.added)
	assert.True(t, f.verify(checkpoint).Intact)
	for _, table := range []store.Name{entries.Name(), index, names.Name()} {
		assert.Empty(t, storetest.Rows(t, f.db, table), table)
	}
	f.add(2)
	assert.EqualValues(t, 2, f.verify(checkpoint).Checked)
	f.remove(3*batchRows + 1)
	assert.False(t, f.verify("").Intact)
}

func TestAForgedNameIsNotShown(t *testing.T) {
	f := newFixture(t, 1)
	name := func() (name string) {
		require.NoError(t, f.db.View(t.Context(), func(r store.Reader) (err error) { name, err = f.Name(r, f.staff.ID); return err }))
		return name
	}
	assert.Equal(t, "local:officer", name())
	f.change(func(w store.Writer) error {
		return names.Put(w, f.staff.ID[:], person.Identity{Issuer: "local", Subject: "scapegoat"})
	})
	assert.Empty(t, name())
}
