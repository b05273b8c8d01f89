package importer

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

// runBytes is how much a sorter holds in memory.
const runBytes = 4 << 20

// sorter puts any number of records in byte order, in bounded memory: it sorts
// runs into a temporary file, and merges them as they are read.
type sorter struct {
	held    []byte
	records [][]byte // slices of held
	file    *os.File
	// ends holds the offset after each run in the file.
	ends []int64
}

func (s *sorter) add(record []byte) error {
	if len(s.held)+len(record) > runBytes {
		if err := s.spill(); err != nil {
			return err
		}
	}
	if s.held == nil {
		s.held = make([]byte, 0, runBytes)
	}
	s.held = append(s.held, record...)
	s.records = append(s.records, s.held[len(s.held)-len(record):])
	return nil
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "nearby-import-"); err != nil {
			return err
		}
		// Where an open file can be removed, not even a kill leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	slices.SortFunc(s.records, bytes.Compare)
	out := bufio.NewWriterSize(s.file, 64<<10)
	for _, record := range s.records {
		// A bufio.Writer keeps its first error for Flush.
		_, _ = out.Write(append(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(record))), record...))
	}
	if err := out.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.held, s.records, s.ends = s.held[:0], s.records[:0], append(s.ends, end)
	return err
}

// run is a sorted stretch of the file, and its next record.
type run struct {
	in   *bufio.Reader
	head []byte
}

func (r *run) advance() error {
	size, err := binary.ReadUvarint(r.in)
	if err == nil {
		r.head = slices.Grow(r.head[:0], int(size))[:size]
		_, err = io.ReadFull(r.in, r.head)
	}
	return err
}

// each visits the records in order. A record is valid only during its visit.
func (s *sorter) each(visit func(record []byte) error) error {
	if len(s.records) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	var runs []*run // in order of head
	enter := func(r *run) error {
		if err := r.advance(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		at, _ := slices.BinarySearchFunc(runs, r, func(a, b *run) int { return bytes.Compare(a.head, b.head) })
		runs = slices.Insert(runs, at, r)
		return nil
	}
	var start int64
	for _, end := range s.ends {
		if err := enter(&run{in: bufio.NewReader(io.NewSectionReader(s.file, start, end-start))}); err != nil {
			return err
		}
		start = end
	}
	for len(runs) > 0 {
		first := runs[0]
		runs = slices.Delete(runs, 0, 1)
		if err := visit(first.head); err != nil {
			return err
		}
		if err := enter(first); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
		_ = os.Remove(s.file.Name())
	}
}
