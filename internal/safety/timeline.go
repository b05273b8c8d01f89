// Package safety keeps what is held against a person: signals, reports from
// other people, the cases that gather them, and what staff did about them.
package safety

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/store"
)

// EventType names what happened.
type EventType string

// The types of event. All but the first two are the work of staff.
const (
	Signalled     EventType = "signal"
	Reported      EventType = "report"
	CaseDismissed EventType = "case_dismissed"
	CaseActioned  EventType = "case_actioned"
	CaseReopened  EventType = "case_reopened"
	Suspended     EventType = "suspended"
	Unsuspended   EventType = "unsuspended"
	Hidden        EventType = "hidden"
	Unhidden      EventType = "unhidden"
)

// Event is one line of a person's timeline.
type Event struct {
	Person person.ID  `json:"person"`
	Type   EventType  `json:"type"`
	At     time.Time  `json:"at"`
	Case   CaseNumber `json:"case,omitempty"`

	// Kind, Evidence, Target and Others are those of an abuse.Signal.
	Kind     abuse.Kind  `json:"kind,omitempty"`
	Evidence string      `json:"evidence,omitempty"`
	Target   person.ID   `json:"target,omitzero"`
	Others   []person.ID `json:"others,omitempty"`

	Reporter person.ID `json:"reporter,omitzero"`
	Reason   Reason    `json:"reason,omitempty"`
	// FollowUp marks a report whose reporter the case had already counted.
	FollowUp bool `json:"follow_up,omitempty"`

	// Text is free text, from a reporter or from staff.
	Text  string    `json:"text,omitempty"`
	Staff person.ID `json:"staff,omitzero"`
	// StaffName is filled in for display, and is not stored.
	StaffName string    `json:"staff_name,omitempty"`
	Until     time.Time `json:"until,omitzero"`
}

// Names returns the other people whom the event names.
func (e *Event) Names() []person.ID {
	return slices.DeleteFunc(append([]person.ID{e.Target, e.Reporter}, e.Others...), person.ID.IsZero)
}

const (
	// events is keyed by person, then by time.
	events = store.Table[Event]("timeline")
	// eventIndex leads to events along several lanes.
	eventIndex store.Name = "timeline_index"

	idSize = len(person.ID{})
)

// The lanes that hold every event of a class in order of time.
const signalLane, reportLane, staffLane = "s", "r", "a"

func kindLane(k abuse.Kind) []byte { return []byte("k" + k + "/") }

func caseLane(n CaseNumber) []byte { return append([]byte("c"), n.key()...) }

// namingLane holds the events that name a person on other people's timelines.
func namingLane(id person.ID) []byte { return append([]byte("n"), id[:]...) }

func (e *Event) indexKeys(key []byte) [][]byte {
	lanes := [][]byte{[]byte(staffLane)}
	switch e.Type {
	case Signalled:
		lanes = [][]byte{[]byte(signalLane), kindLane(e.Kind)}
	case Reported:
		lanes = [][]byte{[]byte(reportLane)}
	}
	if e.Case != 0 {
		lanes = append(lanes, caseLane(e.Case))
	}
	var keys [][]byte
	for _, lane := range lanes {
		keys = append(keys, slices.Concat(lane, key[idSize:], key[:idSize]))
	}
	for _, id := range e.Names() {
		keys = append(keys, slices.Concat(namingLane(id), key))
	}
	return keys
}

// addEvent puts an event after the person's others, even if the clock has not moved.
func addEvent(w store.Writer, e *Event) error {
	e.At = e.At.UTC()
	last, err := events.Keys(w, store.Range{Prefix: e.Person[:], Reverse: true, Limit: 1})
	if err != nil {
		return err
	}
	stamp := uint64(e.At.UnixNano())
	if len(last) > 0 {
		stamp = max(stamp, binary.BigEndian.Uint64(last[0][idSize:])+1)
	}
	return putEvent(w, binary.BigEndian.AppendUint64(e.Person[:], stamp), e)
}

func putEvent(w store.Writer, key []byte, e *Event) error {
	err := events.Put(w, key, *e)
	for _, entry := range e.indexKeys(key) {
		err = errors.Join(err, w.Put(eventIndex, entry, key))
	}
	return err
}

func deleteEvent(w store.Writer, key []byte, e *Event) error {
	err := events.Delete(w, key)
	for _, entry := range e.indexKeys(key) {
		err = errors.Join(err, w.Delete(eventIndex, entry))
	}
	return err
}

// Events is a page of events, newest first.
type Events struct {
	Events []Event `json:"events"`
	Next   string  `json:"next_cursor,omitempty"`
}

// Timeline returns a page of a person's events.
func Timeline(r store.Reader, id person.ID, p store.Page) (Events, error) {
	rows, next, err := p.Read(r, events.Name(), store.Range{Prefix: id[:], Reverse: true})
	list := make([]Event, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		list[i], err = events.Decode(rows[i].Value)
	}
	return Events{list, next}, err
}

// Signals returns a page of everyone's signals, of one kind unless that is empty.
func Signals(r store.Reader, kind abuse.Kind, p store.Page) (Events, error) {
	switch {
	case kind == "":
		return readLane(r, []byte(signalLane), p)
	case !slices.Contains(abuse.Kinds, kind):
		return Events{}, fault.Field("kind", "must be one of %v", abuse.Kinds)
	}
	return readLane(r, kindLane(kind), p)
}

// CaseEvents returns a page of the events of one case.
func CaseEvents(r store.Reader, n CaseNumber, p store.Page) (Events, error) {
	return readLane(r, caseLane(n), p)
}

func readLane(r store.Reader, lane []byte, p store.Page) (Events, error) {
	index, next, err := p.Read(r, eventIndex, store.Range{Prefix: lane, Reverse: true})
	if err != nil {
		return Events{}, err
	}
	list, err := events.Pointed(r, index)
	return Events{list, next}, err
}

// eventsUnder returns all the events whose index keys start with prefix.
func eventsUnder(r store.Reader, prefix []byte) ([]Event, error) {
	index, err := store.Rows(r, eventIndex, store.Range{Prefix: prefix})
	if err != nil {
		return nil, err
	}
	return events.Pointed(r, index)
}
