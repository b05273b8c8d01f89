// Package backup saves the embedded store to a file, and restores one without
// undoing what people have done since to protect themselves.
package backup

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"nearby/internal/store"
)

// A backup is this line, a gzip stream of gobs (a header, then batches of rows),
// and the SHA-256 of both. It holds rows and not pages, so nothing deleted is in it.
const magic = "nearby backup\n"

type header struct {
	Format   int
	TakenAt  time.Time
	Counters map[string]int64
}

type batch struct {
	Table        store.Name
	Keys, Values [][]byte
}

// batchBytes is the size at which a batch ends.
const batchBytes = 1 << 20

var (
	errNotBackup = errors.New("it is not a Nearby backup")
	errChecksum  = errors.New("it is damaged or cut short: its checksum does not match")
)

// Write writes one consistent state of the store as a backup. Readers and writers go on.
func Write(ctx context.Context, db store.DB, now time.Time, to io.Writer) error {
	sum := sha256.New()
	out := bufio.NewWriter(io.MultiWriter(to, sum))
	_, _ = out.WriteString(magic)                         // Flush reports a failure
	packed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
	encoder := gob.NewEncoder(packed)
	err := db.View(ctx, func(r store.Reader) error {
		counters, err := r.Counters("")
		if err != nil {
			return err
		}
		tables, err := r.Tables()
		if err == nil {
			err = encoder.Encode(header{store.FormatVersion, now.UTC(), counters})
		}
		for i := 0; i < len(tables) && err == nil; i++ {
			err = eachBatch(r, tables[i], func(b *batch) error { return encoder.Encode(b) })
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := errors.Join(packed.Close(), out.Flush()); err != nil {
		return err
	}
	_, err = to.Write(sum.Sum(nil))
	return err
}

func eachBatch(r store.Reader, table store.Name, visit func(*batch) error) error {
	b, size := &batch{Table: table}, 0
	err := r.Scan(table, store.Range{}, func(key, value []byte) error {
		b.Keys, b.Values = append(b.Keys, key), append(b.Values, value)
		if size += len(key) + len(value); size < batchBytes {
			return nil
		}
		full := b
		b, size = &batch{Table: table}, 0
		return visit(full)
	})
	if err != nil || size == 0 {
		return err
	}
	return visit(b)
}

func (b *batch) put(w store.Writer) error {
	if len(b.Keys) != len(b.Values) {
		return errNotBackup
	}
	for i, key := range b.Keys {
		if err := w.Put(b.Table, key, b.Values[i]); err != nil {
			return err
		}
	}
	return nil
}

// Save makes path hold the backup that write gives, whole and verified, or leaves
// it as it was. The only file that it replaces is another backup.
func Save(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	folder := filepath.Dir(path)
	draft, err := os.CreateTemp(folder, "."+filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err = write(draft); err == nil {
		_, err = verify(draft)
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil || runtime.GOOS == "windows" {
		return err // Windows cannot sync a folder
	}
	renamedIn, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(renamedIn.Sync(), renamedIn.Close())
}

func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("that is a folder, a link or a device; name a file")
	case info.Size() == 0:
		return nil
	}
	existing, err := os.Open(path)
	if err != nil {
		return err
	}
	defer existing.Close()
	if !hasMagic(existing) {
		return errors.New("a file that is not a backup is already there; choose another name")
	}
	return nil
}

func hasMagic(f *os.File) bool {
	start := make([]byte, len(magic))
	_, err := f.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

// verify checks a backup's checksum, and returns its gzip stream.
func verify(f *os.File) (io.Reader, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !hasMagic(f) {
		return nil, errNotBackup
	}
	start, end := int64(len(magic)), info.Size()-sha256.Size
	if end < start {
		return nil, errChecksum
	}
	sum, want := sha256.New(), make([]byte, sha256.Size)
	if _, err := io.Copy(sum, io.NewSectionReader(f, 0, end)); err != nil {
		return nil, err
	}
	if _, err := f.ReadAt(want, end); err != nil {
		return nil, err
	}
	if !bytes.Equal(sum.Sum(nil), want) {
		return nil, errChecksum
	}
	return io.NewSectionReader(f, start, end-start), nil
}

// load verifies a backup, fills an empty store from it, and returns when it was taken.
func load(ctx context.Context, path string, db store.DB) (time.Time, error) {
	f, err := os.Open(path)
	if err != nil {
		return time.Time{}, err
	}
	defer f.Close()
	stream, err := verify(f)
	if err != nil {
		return time.Time{}, err
	}
	unpacked, err := gzip.NewReader(stream)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w: %w", errNotBackup, err)
	}
	decoder := gob.NewDecoder(unpacked)
	var h header
	if err := decoder.Decode(&h); err != nil {
		return time.Time{}, fmt.Errorf("%w: %w", errNotBackup, err)
	}
	err = store.CheckFormat(h.Format)
	for err == nil {
		var b batch
		if err = decoder.Decode(&b); err == nil {
			err = db.Update(ctx, b.put)
		} else if errors.Is(err, io.EOF) {
			return h.TakenAt, db.Update(ctx, h.put)
		}
	}
	return time.Time{}, err
}

func (h *header) put(w store.Writer) (err error) {
	for name, n := range h.Counters {
		err = errors.Join(err, w.Add(name, n))
	}
	return err
}
