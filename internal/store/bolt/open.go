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
	size, err := checkHeader(path)
	if err != nil {
		return nil, err
	}
	file, err := openBolt(path, size)
	if err != nil {
		return nil, err
	}
	if err := guard(func() error { return file.View(checkFormat) }); err != nil {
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

const freelistPage = 0x10

// checkHeader refuses what bbolt would not, and returns the file's size. Given one
// bad header, bbolt uses the other, and so may silently drop the last commit; given
// a short file or a bad list of free pages, it crashes with the file still locked.
func checkHeader(path string) (int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	newest, err := readHeader(f, 0)
	if err != nil {
		return 0, err
	}
	pageSize := int64(newest.PageSize)
	if second, err := readHeader(f, pageSize); err != nil {
		return 0, err
	} else if second.Tx > newest.Tx {
		newest = second
	}
	if want := int64(newest.Pages) * pageSize; info.Size() < want {
		return 0, fmt.Errorf("%w: it is cut short, at %d of %d bytes", ErrDamaged, info.Size(), want)
	}

	if !soundFreelist(f, &newest) {
		return 0, fmt.Errorf("%w: its list of free pages cannot be read", ErrDamaged)
	}
	return info.Size(), nil
}

// soundFreelist reports whether the list of free pages, which has no checksum, names
// pages of the file in rising order.
func soundFreelist(f *os.File, h *header) bool {
	read := func(into any) bool { return binary.Read(f, binary.NativeEndian, into) == nil }
	var page pageHeader
	if _, err := f.Seek(int64(h.Freelist)*int64(h.PageSize), io.SeekStart); err != nil || !read(&page) ||
		page.ID != h.Freelist || page.Kind != freelistPage || page.ID+uint64(page.Overflow) >= h.Pages {
		return false
	}
	count := uint64(page.Count)
	if page.Count == 0xffff && !read(&count) || count > (uint64(page.Overflow)+1)*uint64(h.PageSize)/8 {
		return false
	}
	ids, last := make([]uint64, count), uint64(1)
	if !read(ids) {
		return false
	}
	for _, id := range ids {
		if id <= last || id >= h.Pages {
			return false
		}
		last = id
	}
	return true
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
