package bolt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"nearby/internal/store"
)

// growthBytes is how far ahead of its pages the file is extended.
const growthBytes = 1 << 20

// openFile opens an existing store, and writes nothing to it.
func openFile(path string) (*bbolt.DB, error) {
	raw, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	h, size, err := checkHeader(raw)
	if err != nil {
		return nil, err
	}
	free, err := readFreelist(raw, h)
	if err != nil {
		return nil, err
	}
	file, err := openBolt(path, size)
	if err != nil {
		return nil, err
	}
	check := func(tx *bbolt.Tx) error {
		if err := checkFormat(tx); err != nil {
			return err
		}
		return free.checkUnused(tx)
	}
	if err := guard(func() error { return file.View(check) }); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func openBolt(path string, size int64) (file *bbolt.DB, err error) {
	err = guard(func() error {
		file, err = bbolt.Open(path, 0o600, &bbolt.Options{
			Timeout:         time.Nanosecond,
			InitialMmapSize: mapSize(size),
			FreelistType:    bbolt.FreelistMapType,
			NoStatistics:    true,
		})
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrInUse
	} else if err != nil {
		return nil, err
	}
	file.AllocSize = growthBytes
	return file, nil
}

func checkFormat(tx *bbolt.Tx) error {
	b := tx.Bucket([]byte(formatBucket))
	if b == nil {
		return fmt.Errorf("%w: it has no format version", ErrDamaged)
	}
	text, err := unwrap(formatBucket, []byte(formatKey), b.Get([]byte(formatKey)))
	if err != nil {
		return err
	}
	version, err := strconv.Atoi(string(text))
	if err != nil {
		return fmt.Errorf("%w: it has no format version", ErrDamaged)
	}
	if err := store.CheckFormat(version); err != nil {
		return err
	}
	// A table whose name is damaged would read as empty. Its rows' checksums cover the name.
	return tx.ForEach(func(name []byte, b *bbolt.Bucket) (err error) {
		if key, stored := b.Cursor().First(); key != nil {
			_, err = unwrap(string(name), key, stored)
		}
		return err
	})
}

// header is the start of each of the file's first two pages, as bbolt lays it out.
type header struct {
	pageHeader
	Magic, Version, PageSize, Flags     uint32
	Root, Sequence, Freelist, Pages, Tx uint64
	Checksum                            uint64
}

type pageHeader struct {
	ID          uint64
	Kind, Count uint16
	Overflow    uint32
}

// checkHeader refuses what bbolt would not, and returns the newest header and the
// file's size. Given one bad header, bbolt uses the other, and so may silently drop
// the last commit; given a short file, it crashes with the file still locked.
func checkHeader(f *os.File) (newest header, size int64, err error) {
	info, err := f.Stat()
	if err != nil {
		return newest, 0, err
	}
	if newest, err = readHeader(f, 0); err != nil {
		return newest, 0, err
	}
	pageSize := int64(newest.PageSize)
	if second, err := readHeader(f, pageSize); err != nil {
		return newest, 0, err
	} else if second.Tx > newest.Tx {
		newest = second
	}
	if want := int64(newest.Pages) * pageSize; info.Size() < want {
		return newest, 0, fmt.Errorf("%w: it is cut short, at %d of %d bytes", ErrDamaged, info.Size(), want)
	}
	return newest, info.Size(), nil
}

func readHeader(f *os.File, offset int64) (h header, err error) {
	raw := make([]byte, binary.Size(h))
	if _, err := f.ReadAt(raw, offset); errors.Is(err, io.EOF) {
		return h, fmt.Errorf("%w: it is too short", ErrDamaged)
	} else if err != nil {
		return h, err
	}
	if _, err := binary.Decode(raw, binary.NativeEndian, &h); err != nil {
		return h, err
	}
	sum := fnv.New64a()
	sum.Write(raw[binary.Size(h.pageHeader) : len(raw)-binary.Size(h.Checksum)])
	if h.Checksum != sum.Sum64() {
		return h, fmt.Errorf("%w: its header does not match its checksum", ErrDamaged)
	}
	return h, nil
}
