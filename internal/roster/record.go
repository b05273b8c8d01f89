// Package roster keeps each person's durable record, and is the one way to
// change it. A record holds no position.
package roster

import (
	"encoding/json"
	"time"

	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/store"
)

// Records is keyed by the person's id.
const Records = store.Table[Record]("people")

// Record is what is stored about one person. The zero value is someone unknown,
// who has consented to nothing. An edit replaces slices; it never changes them.
type Record struct {
	// Revision rises with each change. It is at least the change's time in
	// microseconds, so a record made again after erasure repeats none.
	Revision uint64 `json:"revision"`
	// Identity is zero after erasure, and for someone only staff have acted on.
	Identity  person.Identity `json:"identity,omitzero"`
	Pool      person.Pool     `json:"pool,omitempty"`
	CreatedAt time.Time       `json:"created_at,omitzero"`

	Consents map[consent.Purpose]consent.Grant `json:"consents,omitempty"`
	Settings
	// Blocks is how many people they have blocked.
	Blocks int `json:"blocks,omitempty"`

	// Suspension and Hiding are set by staff, and outlast erasure.
	Suspension Restriction `json:"suspension,omitzero"`
	Hiding     Restriction `json:"hiding,omitzero"`

	Courier Enrolment `json:"courier,omitzero"`
}

// Settings is what a person chooses for themself.
type Settings struct {
	Hidden      bool              `json:"hidden,omitempty"`
	PausedUntil time.Time         `json:"paused_until,omitzero"`
	Precision   privacy.Precision `json:"precision,omitzero"`
	Tags        []string          `json:"tags,omitempty"`
	Card        json.RawMessage   `json:"card,omitempty"`
}

// Restriction is a measure that staff took. The zero value is none.
type Restriction struct {
	Since time.Time `json:"since"`
	// Until is zero for a measure that stands until it is lifted.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason"`
}

// Stands reports whether the measure is in force.
func (r Restriction) Stands(now time.Time) bool {
	return !r.Since.IsZero() && (r.Until.IsZero() || now.Before(r.Until))
}

// Enrolment makes a person a courier. The zero value is none.
type Enrolment struct {
	Since   time.Time `json:"since"`
	OnShift bool      `json:"on_shift,omitempty"`
}

// ChangedAt returns when the record last changed.
func (r *Record) ChangedAt() time.Time { return time.UnixMicro(int64(r.Revision)).UTC() }

// Rule names what keeps a person from being seen. The zero value is nothing.
type Rule string

// The rules.
const (
	NoConsent       Rule = "consent_required"
	ConsentOutdated Rule = "consent_outdated"
	Suspended       Rule = "suspended"
	Hidden          Rule = "hidden"
	Paused          Rule = "paused"
	OnShift         Rule = "on_shift"
	// HiddenByStaff is never told to the person, who can go on browsing.
	HiddenByStaff Rule = "hidden_by_staff"
	Absent        Rule = "not_present"
	OffHere       Rule = "off_in_area"
)

var refusals = map[Rule]*fault.Error{
	NoConsent:       {Kind: fault.Forbidden, Message: "this person has not consented to this purpose"},
	ConsentOutdated: {Kind: fault.Forbidden, Message: "a newer notice needs this person's consent again"},
	Suspended:       {Kind: fault.Forbidden, Message: "this person is suspended"},
	Hidden:          {Kind: fault.Forbidden, Message: "someone who is hidden cannot browse"},
	Paused:          {Kind: fault.Forbidden, Message: "someone who has paused cannot browse"},
	OnShift:         {Kind: fault.Forbidden, Message: "a courier on shift is not among the people nearby"},
	Absent:          {Kind: fault.Conflict, Message: "the server holds no position for this person; send one"},
	OffHere:         {Kind: fault.Forbidden, Message: "this feature is switched off around here"},
}

// Err returns the refusal for a person under the rule, or nil if it lets them browse.
func (r Rule) Err() error {
	if e := refusals[r]; e != nil {
		return fault.New(e.Kind, string(r), "%s", e.Message)
	}
	return nil
}

// Barred returns the rule, if any, under which no position of theirs may be held
// for a purpose. Required is the oldest notice whose consent counts.
func (r *Record) Barred(p consent.Purpose, required uint32, now time.Time) Rule {
	switch grant := r.Consents[p]; {
	case r.Suspension.Stands(now):
		return Suspended
	case grant.Number == 0:
		return NoConsent
	case grant.Number < required:
		return ConsentOutdated
	}
	return ""
}

// Unseen returns the rule, if any, that keeps them from other people, and when
// it lapses if it does so by itself.
func (r *Record) Unseen(now time.Time) (rule Rule, until time.Time) {
	switch {
	case r.Hidden:
		return Hidden, time.Time{}
	case r.Courier.OnShift:
		return OnShift, time.Time{}
	case now.Before(r.PausedUntil):
		return Paused, r.PausedUntil
	case r.Hiding.Stands(now):
		return HiddenByStaff, r.Hiding.Until
	}
	return "", time.Time{}
}
