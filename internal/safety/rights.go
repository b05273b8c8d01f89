package safety

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/person"
	"nearby/internal/store"
)

// erase removes all that is held about a person or by them, and their id from
// the evidence against others.
func erase(w store.Writer, id person.ID) error {
	own, err := store.Rows(w, events.Name(), store.Range{Prefix: id[:]})
	if err == nil {
		err = deleteEvents(w, own)
	}
	if err != nil {
		return err
	}
	theirs, err := CasesOf(w, id, 0)
	for i := 0; i < len(theirs) && err == nil; i++ {
		err = deleteCase(w, &theirs[i])
	}
	if err != nil {
		return err
	}
	// Their count of reports runs out by itself, so that erasing resets no limit.
	return errors.Join(unname(w, id), untally(w, id), forgetSent(w, id))
}

func deleteEvents(w store.Writer, rows []store.Row) error {
	for _, row := range rows {
		e, err := events.Decode(row.Value)
		if err == nil {
			err = deleteEvent(w, row.Key, &e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unname(w store.Writer, id person.ID) error {
	rows, err := store.Rows(w, eventIndex, store.Range{Prefix: namingLane(id)})
	if err == nil {
		rows, err = store.Pointed(w, events.Name(), rows)
	}
	if err != nil {
		return err
	}
	for _, row := range rows {
		e, err := events.Decode(row.Value)
		if err == nil {
			err = deleteEvent(w, row.Key, &e)
		}
		switch {
		case err != nil:
		case e.Type == Reported:
			err = dropReport(w, &e)
		default:
			if e.Others = slices.DeleteFunc(e.Others, func(other person.ID) bool { return other == id }); e.Target == id {
				e.Target = person.ID{}
			}
			err = putEvent(w, row.Key, &e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropReport takes a deleted report out of its case. A case with nothing left in it goes too.
func dropReport(w store.Writer, e *Event) error {
	c, found, err := cases.Get(w, e.Case.key())
	if !found {
		return err
	}
	left, err := store.Rows(w, eventIndex, store.Range{Prefix: caseLane(c.Number), Limit: 1})
	switch {
	case err != nil:
		return err
	case len(left) == 0:
		return deleteCase(w, &c)
	case !e.FollowUp:
		c.Reporters--
	}
	return cases.Put(w, c.Number.key(), c)
}

func untally(w store.Writer, id person.ID) error {
	made, err := store.Rows(w, tallyIndex, store.Range{Prefix: id[:]})
	for i := 0; i < len(made) && err == nil; i++ {
		err = editTally(w, made[i].Value, func(t *tally) {
			t.Marks = slices.DeleteFunc(t.Marks, func(m mark) bool { return m.By == id })
		})
	}
	for _, kind := range []tallyKind{blockTally, reportTally} {
		err = errors.Join(err, editTally(w, append(id[:], byte(kind)), func(t *tally) { t.Marks = nil }))
	}
	return err
}

// Section is the part of an export that lists a person's side of their reports, and the
// signals that came of their own conduct. It leaves out cases, and all blocks
// and reports received: even their times could tell who made them.
func (d *Desk) Section(ctx context.Context, id person.ID, _ bool) (json.RawMessage, error) {
	type signal struct {
		Kind abuse.Kind `json:"kind"`
		At   time.Time  `json:"at"`
	}
	var section struct {
		Signals []signal     `json:"signals,omitempty"`
		Reports []sentReport `json:"reports_sent,omitempty"`
	}
	err := d.DB.View(ctx, func(r store.Reader) (err error) {
		if section.Reports, err = sentReports.List(r, store.Range{Prefix: id[:]}); err != nil {
			return err
		}
		return events.Scan(r, store.Range{Prefix: id[:]}, func(_ []byte, e Event) error {
			if e.Type == Signalled && e.Kind != abuse.ManyBlocks && e.Kind != abuse.ManyReports {
				section.Signals = append(section.Signals, signal{e.Kind, e.At})
			}
			return nil
		})
	})
	if err != nil || len(section.Signals)+len(section.Reports) == 0 {
		return nil, err
	}
	return json.Marshal(section)
}
