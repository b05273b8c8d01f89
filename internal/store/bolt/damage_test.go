package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"nearby/internal/store"
	"nearby/internal/store/storetest"
)

const sampleRows = 1500

// sampleFile returns the used part of a store whose table "rows" is numbered.
func sampleFile(t *testing.T) []byte {
	path := newPath(t)
	db := mustOpen(t, path)
	storetest.Fill(t, db, "rows", sampleRows, storetest.Numbered)
	size := db.Size()
	require.NoError(t, db.Close())
	return readFile(t, path)[:size]
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// foreignFile returns a bbolt file that another program made.
func foreignFile(t *testing.T, fill func(*bbolt.Tx) error) []byte {
	path := newPath(t)
	file, err := bbolt.Open(path, 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, errors.Join(file.Update(fill), file.Close()))
	return readFile(t, path)
}

// firstFreePage returns where, in a store, the number of its first free page is.
func firstFreePage(t *testing.T, data []byte) int {
	var newest header
	for _, at := range []int{0, os.Getpagesize()} {
		var h header
		_, err := binary.Decode(data[at:], binary.NativeEndian, &h)
		require.NoError(t, err)
		if h.Tx >= newest.Tx {
			newest = h
		}
	}
	return int(newest.Freelist)*os.Getpagesize() + binary.Size(pageHeader{})
}

func TestAFreeListThatNamesAPageInUseIsRefused(t *testing.T) {
	good, path, refused := sampleFile(t), newPath(t), 0
	count := firstFreePage(t, good) - binary.Size(pageHeader{}) + 10
	last := firstFreePage(t, good) + 8*(int(binary.NativeEndian.Uint16(good[count:]))-1)
	for id := binary.NativeEndian.Uint64(good[last:]) + 1; id < uint64(len(good)/os.Getpagesize()); id++ {
		data := bytes.Clone(good)
		binary.NativeEndian.PutUint64(data[last:], id)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		_, err := Open(path)
		require.ErrorIs(t, err, ErrDamaged, "page %d", id)
		refused++
	}
	require.Greater(t, refused, 10)
}

func TestCheckRowsDoesNotWaitForAWriter(t *testing.T) {
	db := mustOpen(t, newPath(t))
	storetest.Fill(t, db, "rows", sampleRows, storetest.Numbered)
	require.NoError(t, db.writing.take(t.Context()))
	defer db.writing.release()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, db.CheckRows(ctx))
}

func TestOpenRefusesABadFileAndLeavesItAlone(t *testing.T) {
	good, page := sampleFile(t), os.Getpagesize()
	flipped := func(at int) []byte {
		data := bytes.Clone(good)
		data[at] ^= 1
		return data
	}
	newer := foreignFile(t, func(tx *bbolt.Tx) error {
		key := []byte(formatKey)
		return putStored(tx, formatBucket, key, wrap(formatBucket, key, []byte(strconv.Itoa(store.FormatVersion+1))))
	})
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":          {[]byte{}, ErrDamaged},
		"text":           {bytes.Repeat([]byte("id,lat,lon\n"), 5000), ErrDamaged},
		"one page":       {good[:page], ErrDamaged},
		"cut short":      {good[:len(good)-page], ErrDamaged},
		"first header":   {flipped(40), ErrDamaged},
		"second header":  {flipped(page + 40), ErrDamaged},
		"a free page":    {flipped(firstFreePage(t, good) + 4), ErrDamaged},
		"only headers":   {append(bytes.Clone(good[:2*page]), make([]byte, len(good)-2*page)...), ErrDamaged},
		"a table's name": {bytes.ReplaceAll(good, []byte("table/rows"), []byte("table/rowz")), ErrDamaged},
		"another app's":  {foreignFile(t, func(*bbolt.Tx) error { return nil }), ErrDamaged},
		"newer":          {newer, store.ErrNewer},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			require.NoError(t, os.WriteFile(path, c.data, 0o600))
			_, err := Open(path)
			require.ErrorIs(t, err, c.want)
			require.ErrorContains(t, err, path)
			require.Equal(t, c.data, readFile(t, path))

			require.NoError(t, os.WriteFile(path, good, 0o600))
			require.Len(t, storetest.Rows(t, mustOpen(t, path), "rows"), sampleRows, "no lock is left behind")
		})
	}
}

// scanSample fails the test if a scan succeeds with anything but the sample's rows.
func scanSample(t *testing.T, db *DB) error {
	n := 0
	err := db.View(t.Context(), func(r store.Reader) error {
		return r.Scan("rows", store.Range{}, func(key, value []byte) error {
			if k, v := storetest.Numbered(n); k == string(key) && v == string(value) {
				n++
			}
			return nil
		})
	})
	if err == nil {
		require.Equal(t, sampleRows, n)
	}
	return err
}

func TestDamageIsAnErrorAndNeverWrongRows(t *testing.T) {
	good, page := sampleFile(t), os.Getpagesize()
	random, path, noticed := rand.New(rand.NewPCG(1, 2)), newPath(t), 0
	const trials = 300
	for trial := range trials {
		data := bytes.Clone(good)
		at := page * (2 + random.IntN(len(data)/page-2))
		switch trial % 3 {
		case 0:
			clear(data[at : at+page])
		case 1:
			data[at+random.IntN(page/2)] ^= 1 << random.IntN(8)
		case 2:
			data[at+random.IntN(64)] = byte(random.Uint32())
		}
		require.NoError(t, os.WriteFile(path, data, 0o600))
		db, err := Open(path)
		if err == nil {
			scanErr := scanSample(t, db)
			if err = db.Check(t.Context()); scanErr != nil {
				storetest.RequireUnavailable(t, scanErr)
				require.Error(t, err, "Check misses what a scan meets")
				require.ErrorIs(t, db.CheckRows(t.Context()), ErrDamaged)
				storetest.RequireUnavailable(t, db.Compact(t.Context()))
				require.True(t, bytes.HasPrefix(readFile(t, path), data), "compaction must not make a loss permanent")
			}
			require.NoError(t, db.Close())
		}
		if err != nil {
			require.ErrorIs(t, err, ErrDamaged)
			noticed++
		}
	}
	require.Greater(t, noticed, trials/2)
}

func TestARowWithADamagedKeyIsNotTakenForAbsent(t *testing.T) {
	good := sampleFile(t)
	for _, damaged := range []string{"0000100", "0000900"} {
		path := newPath(t)
		require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(good, []byte("0000700value"), []byte(damaged+"value")), 0o600))
		db := mustOpen(t, path)
		err := db.View(t.Context(), func(r store.Reader) error {
			_, err := r.Get("rows", []byte("0000700"))
			return err
		})
		require.ErrorIs(t, err, ErrDamaged)
		require.NoError(t, db.Close())
	}
}
