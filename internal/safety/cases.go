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

// CaseNumber names a case. The zero value is none, and no number is used twice.
type CaseNumber uint64

func (n CaseNumber) key() []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// Status is where a case stands.
type Status string

// The statuses.
const (
	Open      Status = "open"
	Dismissed Status = "dismissed"
	Actioned  Status = "actioned"
)

// Statuses lists them all.
var Statuses = []Status{Open, Dismissed, Actioned}

// statusEvents holds the event of a case coming to each status.
var statusEvents = map[Status]EventType{Open: CaseReopened, Dismissed: CaseDismissed, Actioned: CaseActioned}

var errBadStatus = fault.Field("status", "must be open, dismissed or actioned")

// Case gathers the signals and reports about one person until staff decide.
// Only a person's latest case can be open.
type Case struct {
	Number    CaseNumber `json:"number"`
	Person    person.ID  `json:"person"`
	Status    Status     `json:"status"`
	OpenedAt  time.Time  `json:"opened_at"`
	UpdatedAt time.Time  `json:"updated_at"`
	ClosedAt  time.Time  `json:"closed_at,omitzero"`
	// Signals counts the signals of each kind, and Reporters the different people who reported.
	Signals   map[abuse.Kind]int `json:"signals,omitempty"`
	Reporters int                `json:"reporters"`
}

const (
	cases = store.Table[Case]("cases")
	// caseIndex leads to cases from a status and from a person.
	caseIndex  store.Name = "case_index"
	lastNumber            = store.Table[CaseNumber]("case_number")

	statusCounters = "safety/cases/"
)

func statusLane(s Status) []byte { return []byte("s" + s + "/") }

func personLane(id person.ID) []byte { return append([]byte("p"), id[:]...) }

func (c *Case) indexKeys() [][]byte {
	queued := c.ClosedAt
	if c.Status == Open {
		queued = c.OpenedAt
	}
	key := c.Number.key()
	return [][]byte{append(store.AppendTime(statusLane(c.Status), queued), key...), append(personLane(c.Person), key...)}
}

func putCase(w store.Writer, c *Case) error {
	err := errors.Join(cases.Put(w, c.Number.key(), *c), w.Add(statusCounters+string(c.Status), 1))
	for _, key := range c.indexKeys() {
		err = errors.Join(err, w.Put(caseIndex, key, c.Number.key()))
	}
	return err
}

func deleteCase(w store.Writer, c *Case) error {
	err := errors.Join(cases.Delete(w, c.Number.key()), w.Add(statusCounters+string(c.Status), -1))
	for _, key := range c.indexKeys() {
		err = errors.Join(err, w.Delete(caseIndex, key))
	}
	return err
}

// GetCase returns a case, or a fault if there is none.
func GetCase(r store.Reader, n CaseNumber) (Case, error) {
	c, found, err := cases.Get(r, n.key())
	if err == nil && !found {
		err = fault.New(fault.NotFound, "no_such_case", "there is no such case; it may have expired, or its person been erased")
	}
	return c, err
}

// CasesOf returns a person's cases, newest first: all of them, or at most limit.
func CasesOf(r store.Reader, id person.ID, limit int) ([]Case, error) {
	index, err := store.Rows(r, caseIndex, store.Range{Prefix: personLane(id), Reverse: true, Limit: limit})
	if err != nil {
		return nil, err
	}
	return cases.Pointed(r, index)
}

// latestCase returns a person's newest case, which is zero if they have none.
func latestCase(r store.Reader, id person.ID) (Case, error) {
	latest, err := CasesOf(r, id, 1)
	if err != nil || len(latest) == 0 {
		return Case{}, err
	}
	return latest[0], nil
}

// openCase returns a person's open case, and opens one if need be.
func openCase(w store.Writer, id person.ID, now time.Time) (Case, error) {
	c, err := latestCase(w, id)
	if err != nil || c.Status == Open {
		return c, err
	}
	key := []byte("last")
	last, _, err := lastNumber.Get(w, key)
	if err != nil {
		return Case{}, err
	}
	c = Case{Number: last + 1, Person: id, Status: Open, OpenedAt: now.UTC()}
	return c, errors.Join(lastNumber.Put(w, key, c.Number), putCase(w, &c), w.Add(dayCounter(now, "cases"), 1))
}

// Counts is how many cases have each status.
type Counts struct {
	Open      int64 `json:"open"`
	Dismissed int64 `json:"dismissed"`
	Actioned  int64 `json:"actioned"`
}

// CountCases reads the counts.
func CountCases(r store.Reader) (Counts, error) {
	counters, err := r.Counters(statusCounters)
	of := func(s Status) int64 { return counters[statusCounters+string(s)] }
	return Counts{of(Open), of(Dismissed), of(Actioned)}, err
}

// Queue is a page of the cases of one status.
type Queue struct {
	Cases  []Case `json:"cases"`
	Counts Counts `json:"counts"`
	Next   string `json:"next_cursor,omitempty"`
}

// ReadQueue returns a page of cases in order of opening if they are open, and of closing if not.
func ReadQueue(r store.Reader, status Status, oldestFirst bool, p store.Page) (q Queue, err error) {
	if !slices.Contains(Statuses, status) {
		return Queue{}, errBadStatus
	}
	index, next, err := p.Read(r, caseIndex, store.Range{Prefix: statusLane(status), Reverse: !oldestFirst})
	if q.Next = next; err == nil {
		q.Cases, err = cases.Pointed(r, index)
	}
	if err == nil {
		q.Counts, err = CountCases(r)
	}
	return q, err
}

// Decide closes an open case, or opens a closed one again.
func Decide(w store.Writer, n CaseNumber, status Status, by person.ID, note string, now time.Time) (Case, error) {
	if !slices.Contains(Statuses, status) {
		return Case{}, errBadStatus
	}
	c, err := GetCase(w, n)
	if err != nil {
		return Case{}, err
	}
	latest, err := latestCase(w, c.Person)
	switch {
	case err != nil:
		return Case{}, err
	case (c.Status == Open) == (status == Open):
		return Case{}, fault.New(fault.Conflict, "case_decided", "the case is already %s", c.Status)
	case latest.Number != n:
		return Case{}, fault.New(fault.Conflict, "case_superseded", "this person has a newer case, number %d", latest.Number)
	}
	if err := setStatus(w, &c, status, now); err != nil {
		return Case{}, err
	}
	return c, addEvent(w, &Event{Person: c.Person, Type: statusEvents[status], At: now, Case: n, Staff: by, Text: note})
}

func setStatus(w store.Writer, c *Case, status Status, now time.Time) error {
	if err := deleteCase(w, c); err != nil {
		return err
	}
	if c.Status, c.UpdatedAt, c.ClosedAt = status, now.UTC(), now.UTC(); status == Open {
		c.ClosedAt = time.Time{}
	}
	return putCase(w, c)
}

// NoteMeasure puts a measure, or its undoing, on the person's timeline. Taking a
// measure closes their open case as actioned.
func NoteMeasure(w store.Writer, e Event) error {
	c, err := latestCase(w, e.Person)
	if c.Status == Open && (e.Type == Suspended || e.Type == Hidden) {
		e.Case, err = c.Number, setStatus(w, &c, Actioned, e.At)
	}
	if err != nil {
		return err
	}
	return addEvent(w, &e)
}
