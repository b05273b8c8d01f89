package placefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxFeatureBytes leaves room for the outline of a country, which is then only a bad row.
const maxFeatureBytes = 16 << 20

var errFeatureTooLong = fmt.Errorf("a feature or other value is longer than %d MiB", maxFeatureBytes>>20)

// window feeds a JSON decoder. It keeps what the decoder has not yet passed, to
// count lines and to stop one value from filling memory.
type window struct {
	in     io.Reader
	held   []byte
	offset int64 // of held
	line   int   // at offset
}

func (w *window) Read(p []byte) (int, error) {
	if len(w.held) > maxFeatureBytes {
		return 0, errFeatureTooLong
	}
	n, err := w.in.Read(p[:min(len(p), 32<<10)])
	w.held = append(w.held, p[:n]...)
	return n, err
}

// pass forgets what lies before an offset, and returns the line there.
func (w *window) pass(offset int64) int {
	n := min(max(0, offset-w.offset), int64(len(w.held)))
	w.line += bytes.Count(w.held[:n], []byte("\n"))
	w.held, w.offset = w.held[n:], w.offset+n
	return w.line
}

// featureScanner walks a FeatureCollection, a list of features, or features one
// after another, holding one at a time.
type featureScanner struct {
	*json.Decoder
	window *window
	count  int
	visit  func(Location, json.RawMessage) error
	// stopped is visit's error, which is no fault of the file's.
	stopped error
}

func scanFeatures(t text, visit func(Location, json.RawMessage) error) error {
	w := &window{in: t.open(), line: 1}
	s := &featureScanner{Decoder: json.NewDecoder(w), window: w, visit: visit}
	err := s.documents()
	if err == nil || s.stopped != nil {
		return s.stopped
	}
	if _, bad := errors.AsType[*json.SyntaxError](err); bad {
		return fmt.Errorf("the JSON is broken at or soon after line %d: %w", w.pass(s.InputOffset()), err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file ends before its JSON does")
	}
	return t.explain(err, w.pass(w.offset+int64(len(w.held))))
}

func (s *featureScanner) documents() error {
	for {
		token, err := s.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case token == json.Delim('['):
			err = s.list()
		case token == json.Delim('{'):
			err = s.object()
		default:
			err = errors.New("GeoJSON holds features, not bare values")
		}
		if err != nil {
			return err
		}
	}
}

func (s *featureScanner) list() error {
	for s.More() {
		var feature json.RawMessage
		if err := s.Decode(&feature); err != nil {
			return err
		}
		if err := s.emit(s.window.pass(s.InputOffset()-int64(len(feature))), feature); err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

// object reads a collection, or a feature that stands alone.
func (s *featureScanner) object() error {
	line, members := s.window.pass(s.InputOffset()), map[string]json.RawMessage{}
	isCollection := false
	for s.More() {
		key, err := s.Token()
		if err != nil {
			return err
		}
		if key == "features" {
			isCollection = true
			if token, err := s.Token(); err != nil || token != json.Delim('[') {
				return errors.Join(errors.New("features must be a list"), err)
			}
			if err := s.list(); err != nil {
				return err
			}
			continue
		}
		var value json.RawMessage
		if err := s.Decode(&value); err != nil {
			return err
		}
		s.window.pass(s.InputOffset())
		if key == "id" || key == "geometry" || key == "properties" {
			members[key.(string)] = value
		}
	}
	if _, err := s.Token(); err != nil || isCollection {
		return err
	}
	if members["geometry"] == nil {
		return errors.New("the JSON is not GeoJSON: it has neither features nor a geometry")
	}
	feature, err := json.Marshal(members)
	if err != nil {
		return err
	}
	return s.emit(line, feature)
}

func (s *featureScanner) emit(line int, feature json.RawMessage) error {
	if s.count++; s.count > MaxRows {
		return errTooManyRows
	}
	s.stopped = s.visit(Location{line, s.count}, feature)
	return s.stopped
}
