package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
)

var errNoToken = fault.New(fault.Unauthenticated, "token_missing", "send a token as Authorization: Bearer")

// caller returns who makes the request, or whom the app's backend acts for.
func (h *handlers) caller(c echo.Context) (authz.Caller, error) {
	const scheme = "Bearer "
	r := c.Request()
	credentials := r.Header[echo.HeaderAuthorization]
	if len(credentials) != 1 || len(credentials[0]) <= len(scheme) || !strings.EqualFold(credentials[0][:len(scheme)], scheme) {
		return authz.Caller{}, errNoToken
	}
	caller, err := h.Verifier.Verify(r.Context(), strings.TrimLeft(credentials[0][len(scheme):], " "), h.Now())
	switch subjects := r.Header[api.HeaderSubject]; {
	case err != nil || subjects == nil:
		return caller, err
	case len(subjects) > 1:
		return authz.Caller{}, fault.Field(api.HeaderSubject, "must be sent once")
	default:
		return h.Verifier.ActFor(caller, subjects[0], r.Header.Get(api.HeaderIssuer), person.Pool(r.Header.Get(api.HeaderPool)))
	}
}

// shape says what bodies a route takes.
type shape struct {
	maxBytes int
	// optional lets the body be empty, and open lets it hold unknown fields.
	optional, open bool
}

const maxBody = 64 << 10

// Most routes refuse an unknown field: a misspelt "hidden" must not pass in silence.
var (
	usualBody    = shape{maxBytes: maxBody}
	optionalBody = shape{maxBytes: maxBody, optional: true}
	phoneBody    = shape{maxBytes: maxBody, open: true}
)

// read authenticates a request, and only then decodes its body into v.
func (h *handlers) read(c echo.Context, s shape, v any) (authz.Caller, error) {
	caller, err := h.caller(c)
	if err == nil {
		err = h.decode(c, s, v)
	}
	return caller, err
}

// body is the reusable state of one decode.
type body struct {
	limited io.LimitedReader
	bytes   bytes.Buffer
	strict  *json.Decoder // reads from bytes
}

var bodies = sync.Pool{New: func() any { return new(body) }}

func (h *handlers) decode(c echo.Context, s shape, v any) error {
	b := bodies.Get().(*body)
	defer func() {
		if b.limited.R = nil; b.bytes.Cap() <= 4*smallBody {
			bodies.Put(b)
		}
	}()
	if err := h.receive(c, s.maxBytes, b); err != nil {
		return err
	}
	return b.decode(s, v)
}

func (h *handlers) receive(c echo.Context, maxBytes int, b *body) error {
	w := h.waiting(c)
	defer w.end()
	// HTTP/2 carries many requests on a connection, so the limit on those is not enough.
	if !w.receiving.take(w.core) {
		return errOverloaded
	}
	defer w.receiving.give(w.core)
	b.bytes.Reset()
	var err error
	if c.Request().ContentLength <= int64(maxBytes) {
		b.limited = io.LimitedReader{R: c.Request().Body, N: smallBody + 1}
		_, err = b.bytes.ReadFrom(&b.limited)
	}
	if err == nil && b.bytes.Len() > smallBody {
		release, ok := h.reserve(maxBytes)
		defer release()
		if !ok {
			return errOverloaded
		}
		b.limited.N = int64(maxBytes - smallBody)
		_, err = b.bytes.ReadFrom(&b.limited)
	}
	switch {
	case c.Request().ContentLength > int64(maxBytes) || b.bytes.Len() > maxBytes:
		return fault.New(fault.TooLarge, "body_too_large", "this route takes a body of at most %d bytes", maxBytes)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(fault.Malformed, "body_timeout", "the body did not arrive in time")
	case err != nil:
		return fault.New(fault.Malformed, "body_incomplete", "the body ended early")
	}
	_ = c.Request().Body.Close() // it has all been read, and net/http would otherwise try to drain it
	return nil
}

func (b *body) decode(s shape, v any) error {
	text := bytes.TrimSpace(bytes.TrimPrefix(b.bytes.Bytes(), []byte("\uFEFF")))
	switch {
	case len(text) == 0 && s.optional:
		return nil
	case len(text) == 0 || text[0] != '{':
		return fault.New(fault.Malformed, "invalid_json", "the body must be a JSON object")
	case !utf8.Valid(text):
		return fault.New(fault.Malformed, "invalid_json", "the body must be UTF-8")
	case s.open:
		return jsonFault(json.Unmarshal(text, v))
	}
	b.bytes.Reset()
	b.bytes.Write(text)
	if b.strict == nil {
		b.strict = json.NewDecoder(&b.bytes)
		b.strict.DisallowUnknownFields()
	}
	// The decoder is kept only if it took all of this body, so none can reach the next.
	decoder, end := b.strict, b.strict.InputOffset()+int64(len(text))
	b.strict = nil
	if err := decoder.Decode(v); err != nil {
		return jsonFault(err)
	}
	if decoder.InputOffset() != end {
		return fault.New(fault.Malformed, "invalid_json", "the body goes on after its JSON object")
	}
	b.strict = decoder
	return nil
}

var unknownField = regexp.MustCompile(`^json: unknown field "([A-Za-z_]{1,40})"$`)

// jsonFault words a decoder's error anew, because its own text quotes the body.
func jsonFault(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fault.Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fault.Field(e.Field, "must be %s", describe(e.Type))
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok || strings.HasPrefix(err.Error(), "Time.UnmarshalJSON") {
		return fault.New(fault.Invalid, "invalid_field", "a time must be RFC 3339 text with a zone, such as 2030-01-31T18:00:00Z")
	}
	if name := unknownField.FindStringSubmatch(err.Error()); name != nil {
		return &fault.Error{Kind: fault.Invalid, Code: "unknown_field", Field: name[1], Message: name[1] + " is not a field of this request"}
	}
	return fault.New(fault.Malformed, "invalid_json", "the body is not valid JSON for this request")
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a finite number"
	case reflect.String:
		return "text"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

// parseIDs reads a request field that lists ids.
func parseIDs(field string, texts []string) ([]person.ID, error) {
	ids := make([]person.ID, len(texts))
	for i, text := range texts {
		var err error
		if ids[i], err = person.ParseID(text); err != nil {
			return nil, fault.Field(field, "holds something that is not an id, at index %d", i)
		}
	}
	return ids, nil
}

// value returns what an optional field holds, or its zero value.
func value[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}
