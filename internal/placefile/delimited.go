package placefile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

var separators = []struct {
	mark rune
	name string
}{{',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}, {'|', "bars"}}

// openDelimited picks the separator under which the file's first rows make most sense.
func openDelimited(text text, head []byte, options Options) (format, error) {
	lineEnd := byte('\n')
	if bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n")) {
		lineEnd = '\r'
	}
	var best *table
	var bestErr error
	for _, s := range separators {
		t := &table{
			kind: "text separated by " + s.name, options: options, grid: delimited{text, s.mark, lineEnd},
			decimalUnknown: s.mark == ';',
		}
		if err := t.findLayout(); best == nil || t.fit.beats(best.fit) {
			best, bestErr = t, err
		}
	}
	return best, bestErr
}

// delimited is a grid of CSV text.
type delimited struct {
	text      text
	separator rune
	lineEnd   byte
}

func (delimited) Close() error { return nil }

func (d delimited) scan(visit func(record) error) error {
	// No encoding takes less than a third of the bytes that UTF-8 does.
	longest := int(min(maxRowBytes, 3*d.text.source.Size()+1))
	s := splitter{delimited: d, in: bufio.NewReaderSize(d.text.open(), longest), scratch: bufio.NewReader(nil)}
	for s.fill(1) {
		r := record{line: s.read - len(s.ahead) + 1}
		used := s.split(&r)
		s.ahead = s.ahead[used:]
		if err := visit(r); err != nil {
			return err
		}
	}
	return s.err
}

// splitter hands encoding/csv one record at a time. Given the whole file, it
// would take all that follows a stray quote for one cell, however long.
type splitter struct {
	delimited
	in      *bufio.Reader
	scratch *bufio.Reader
	ahead   []string // lines read but not used
	read    int
	err     error
}

// tooLong stands for a line that was skipped. It cannot be in UTF-8 text.
const tooLong = "\xff"

var (
	errTooLong = fmt.Errorf("the row is longer than %d bytes", maxRowBytes)
	errQuote   = errors.New("a cell opens a quote that is not closed")
)

// fill reports whether there are n lines ahead.
func (s *splitter) fill(n int) bool {
	for len(s.ahead) < n && s.err == nil {
		raw, err := s.in.ReadSlice(s.lineEnd)
		line := strings.Trim(string(raw), "\r\n")
		for errors.Is(err, bufio.ErrBufferFull) {
			line = tooLong
			_, err = s.in.ReadSlice(s.lineEnd)
		}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			s.err = s.text.explain(err, s.read+1)
		case len(raw) == 0:
			return false
		case s.text.encoding != encoding.Nop && strings.Contains(line, string(utf8.RuneError)):
			s.err = fmt.Errorf("line %d is not in the encoding that --encoding names", s.read+1)
		default:
			s.ahead = append(s.ahead, line)
			s.read++
		}
	}
	return s.err == nil
}

// split reads the next record, and returns how many lines it took.
func (s *splitter) split(r *record) int {
	first := s.ahead[0]
	switch {
	case first == tooLong:
		r.err = errTooLong
		return 1
	case !strings.Contains(first, `"`):
		r.cells = strings.Split(first, string(s.separator))
		return 1
	}
	var err error
	if r.cells, err = s.parse(first, false); err == nil {
		return 1
	}
	if errors.Is(err, csv.ErrQuote) && strings.Count(first, `"`)%2 == 1 {
		if lines := s.closingLine(); lines > 0 {
			if r.cells, err = s.parse(strings.Join(s.ahead[:lines], "\n"), false); err == nil {
				return lines
			}
		}
	}
	// Quotes inside a cell, as in 12" Pizza, are plain text. A cell that is still
	// open at the end of the line shows by taking in the line's end.
	if r.cells, err = s.parse(first+"\n", true); err != nil || strings.HasSuffix(r.cells[len(r.cells)-1], "\n") {
		r.cells, r.err = nil, errQuote
	}
	return 1
}

// closingLine returns how many lines it takes to balance the first one's quotes, or 0.
func (s *splitter) closingLine() int {
	for n, size := 2, 0; size < 64<<10 && s.fill(n) && s.ahead[n-1] != tooLong; n++ {
		if strings.Count(s.ahead[n-1], `"`)%2 == 1 {
			return n
		}
		size += len(s.ahead[n-1]) + 1
	}
	return 0
}

func (s *splitter) parse(text string, lazy bool) ([]string, error) {
	s.scratch.Reset(strings.NewReader(text))
	r := csv.NewReader(s.scratch)
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = s.separator, lazy, s.separator != '\t'
	cells, err := r.Read()
	if err == nil && r.InputOffset() < int64(len(text)) {
		err = errQuote
	}
	return cells, err
}
