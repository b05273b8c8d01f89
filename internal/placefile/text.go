package placefile

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text is a file that can be read from the start any number of times, as UTF-8.
type text struct {
	source   *io.SectionReader
	encoding encoding.Encoding
}

func newText(source *io.SectionReader, label string) (text, error) {
	if label == "" {
		return text{source, encoding.Nop}, nil
	}
	named, err := htmlindex.Get(label)
	if err != nil {
		return text{}, fmt.Errorf("--encoding %q is not a known encoding; try gbk, windows-1252 or shift_jis", label)
	}
	if named == unicode.UTF8 {
		named = encoding.Nop // its decoder would replace bad bytes, not report them
	}
	return text{source, named}, nil
}

func (t text) open() io.Reader {
	return transform.NewReader(io.NewSectionReader(t.source, 0, t.source.Size()),
		transform.Chain(unicode.BOMOverride(t.encoding.NewDecoder()), encoding.UTF8Validator))
}

// explain gives an error from open's reader its line, and its remedy.
func (t text) explain(err error, line int) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return fmt.Errorf("line %d is not UTF-8; name the file's encoding, as in --encoding gbk or --encoding windows-1252", line)
	}
	return fmt.Errorf("line %d: %w", line, err)
}
