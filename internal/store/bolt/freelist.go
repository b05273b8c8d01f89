package bolt

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	"go.etcd.io/bbolt"
)

// The kinds of page, as bbolt marks them.
const (
	branchPage   = 0x01
	freelistPage = 0x10
)

var (
	errFreelist  = fmt.Errorf("%w: its list of free pages cannot be read", ErrDamaged)
	errFreeInUse = fmt.Errorf("%w: its tree of pages does not agree with its list of free ones", ErrDamaged)
)

// freelist is the pages that bbolt will write over. It has no checksum, and bbolt
// trusts it, so it is checked before anything is written.
type freelist struct {
	file   *os.File
	header header
	ids    []uint64
}

// page returns a page's header, and a reader of the rest, unless it is not that page of the file.
func (l *freelist) page(id uint64) (h pageHeader, rest *io.SectionReader, ok bool) {
	size, start := int64(l.header.PageSize), int64(binary.Size(h))
	err := binary.Read(io.NewSectionReader(l.file, int64(id)*size, start), binary.NativeEndian, &h)
	ok = err == nil && h.ID == id && id+uint64(h.Overflow) < l.header.Pages
	return h, io.NewSectionReader(l.file, int64(id)*size+start, (int64(h.Overflow)+1)*size-start), ok
}

func readWords(r *io.SectionReader, n uint64) (words []uint64, ok bool) {
	if n > uint64(r.Size())/8 {
		return nil, false
	}
	words = make([]uint64, n)
	return words, binary.Read(r, binary.NativeEndian, words) == nil
}

// readFreelist refuses a list that does not name pages of the file in rising order.
func readFreelist(file *os.File, h header) (*freelist, error) {
	l := &freelist{file: file, header: h}
	page, rest, ok := l.page(h.Freelist)
	count := uint64(page.Count)
	if !ok || page.Kind != freelistPage || count == 0xffff && binary.Read(rest, binary.NativeEndian, &count) != nil {
		return nil, errFreelist
	}
	if l.ids, ok = readWords(rest, count); !ok {
		return nil, errFreelist
	}
	last := uint64(1)
	for _, id := range l.ids {
		if id <= last || id >= h.Pages {
			return nil, errFreelist
		}
		last = id
	}
	return l, nil
}

// checkUnused refuses a list that names a page of any table. It reads only the
// branches, about one page in a hundred, and so misses the later pages of a long leaf.
func (l *freelist) checkUnused(tx *bbolt.Tx) error {
	if len(l.ids) == 0 {
		return nil
	}
	roots := []uint64{l.header.Freelist, l.header.Root}
	err := tx.ForEach(func(_ []byte, b *bbolt.Bucket) error {
		if b.Root() != 0 { // a small table lies within its parent's page
			roots = append(roots, uint64(b.Root()))
		}
		return nil
	})
	for i := 0; i < len(roots) && err == nil; i++ {
		err = l.checkTree(roots[i])
	}
	return err
}

// checkTree goes a level at a time. Every leaf is on the last.
func (l *freelist) checkTree(root uint64) error {
	for level, seen := []uint64{root}, uint64(0); len(level) > 0; {
		if slices.ContainsFunc(level, l.has) {
			return errFreeInUse
		}
		slices.Sort(level) // a disk reads best in order
		var below []uint64
		for _, id := range level {
			page, rest, ok := l.page(id)
			if ok && page.Kind != branchPage {
				break
			}
			// A child is two words, of which the second is its page.
			words, whole := readWords(rest, 2*uint64(page.Count))
			if seen += uint64(page.Count); !ok || !whole || seen > l.header.Pages {
				return errFreeInUse
			}
			for i := 1; i < len(words); i += 2 {
				below = append(below, words[i])
			}
		}
		level = below
	}
	return nil
}

func (l *freelist) has(id uint64) bool {
	_, found := slices.BinarySearch(l.ids, id)
	return found
}
