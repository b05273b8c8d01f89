package placefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// The limits of a workbook, which is held in memory while it is read.
const (
	maxWorkbookBytes = 100 << 20
	maxUnpackedBytes = 512 << 20
)

// sheet is a grid in a workbook.
type sheet struct {
	*excelize.File
	name string
}

func openWorkbook(source *io.SectionReader, options Options) (format, error) {
	if source.Size() > maxWorkbookBytes {
		return nil, fmt.Errorf("the workbook is larger than %d MiB; save it as CSV", maxWorkbookBytes>>20)
	}
	book, err := excelize.OpenReader(io.NewSectionReader(source, 0, source.Size()),
		excelize.Options{UnzipSizeLimit: maxUnpackedBytes, ShortDatePattern: "yyyy-mm-dd"})
	if err != nil {
		return nil, fmt.Errorf("the file is not an xlsx workbook that unpacks to at most %d MiB: %w", maxUnpackedBytes>>20, err)
	}
	names := book.GetSheetList()
	at := slices.IndexFunc(names, func(name string) bool {
		visible, _ := book.GetSheetVisible(name) // the name is the workbook's own
		return strings.EqualFold(name, options.Sheet) || options.Sheet == "" && visible
	})
	if at < 0 {
		return nil, errors.Join(fmt.Errorf("the workbook has no such sheet; --sheet takes one of %q", names), book.Close())
	}
	t := &table{kind: fmt.Sprintf("workbook, sheet %q", names[at]), options: options, grid: sheet{book, names[at]}, typed: true}
	if err := t.findLayout(); err != nil {
		if len(names) > 1 {
			err = fmt.Errorf("sheet %q: %w; or pick another with --sheet, from %q", names[at], err, names)
		}
		return nil, errors.Join(err, book.Close())
	}
	return t, nil
}

// scan reads each row both as stored and as shown. A format may round a
// coordinate, but it is all that gives an id its zeros, or makes a number a date.
func (s sheet) scan(visit func(record) error) (err error) {
	stored, err := s.Rows(s.name)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, stored.Error(), stored.Close()) }()
	shown, err := s.Rows(s.name)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, shown.Close()) }()
	for line := 1; stored.Next() && shown.Next(); line++ {
		cells, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		display, shownErr := shown.Columns()
		if err := cmp.Or(storedErr, shownErr); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		if len(cells) > maxColumns {
			return fmt.Errorf("line %d has more than %d columns", line, maxColumns)
		}
		for i := range min(len(cells), len(display)) {
			cells[i] = meaning(cells[i], display[i])
		}
		if err := visit(record{line: line, cells: cells}); err != nil {
			return err
		}
	}
	return nil
}

var shownNumber = regexp.MustCompile(`^\D*?(\d[\d,]*(?:\.\d+)?|\.\d+)(E[+-]\d+)?\D*$`)

// meaning returns a cell's full value if its format only dresses a number up, and
// otherwise what the cell shows.
func meaning(stored, shown string) string {
	if stored == shown || shown == "" {
		return stored
	}
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	parts := shownNumber.FindStringSubmatch(shown)
	if parts == nil && strings.Trim(shown, " -") != "" || isCode(shown) && !strings.Contains(shown, ".") {
		return shown
	}
	if parts != nil && parts[2] == "" && !strings.Contains(shown, "%") {
		rounded, _ := strconv.ParseFloat(strings.ReplaceAll(parts[1], ",", ""), 64)
		if math.Abs(rounded-math.Abs(value)) > 1 {
			return shown
		}
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
