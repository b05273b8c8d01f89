// Package fault defines the one error type that is safe to show to a caller.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Kind says whose fault an error is, and so how a transport reports it.
type Kind uint8

// The kinds of error. The zero value is Internal.
const (
	Internal Kind = iota
	Malformed
	Invalid
	Unauthenticated
	Forbidden
	NotFound
	Conflict
	TooLarge
	Limited
	Unavailable
)

// Error is a refusal with a stable code. Its message never quotes a person's
// coordinates, a token or a request body.
type Error struct {
	Kind    Kind
	Code    string
	Message string
	// Field names the request field at fault, if there is one.
	Field string
	// RetryAfter is how long to wait, when waiting helps.
	RetryAfter time.Duration
	// Cause is for the operator's log and is never shown to the caller.
	Cause error
}

// New returns an error of the given kind and code.
func New(kind Kind, code, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Field refuses the value of one request field. The message follows the
// field's name: Field("limit", "must be at most %d", 100).
func Field(name, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Code: "invalid_field", Field: name, Message: name + " " + fmt.Sprintf(format, args...)}
}

// Outage reports that a backend failed, so that the caller may try again.
func Outage(code, message string, cause error) *Error {
	return &Error{Kind: Unavailable, Code: code, Message: message, RetryAfter: time.Second, Cause: cause}
}

// From returns the Error inside err. Any other error becomes an internal one
// whose text stays out of the message.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: "internal", Message: "the server failed; its log has the cause", Cause: err}
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }
