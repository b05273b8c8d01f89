// Package stats counts how many people use the feature, and how many come back.
// All that it holds on one person is the days on which they were present.
package stats

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"nearby/internal/person"
	"nearby/internal/store"
)

// day counts days since 1970, in UTC.
type day uint16

const secondsADay = 24 * 60 * 60

func dayOf(t time.Time) day { return day(t.Unix() / secondsADay) }

func (d day) time() time.Time { return time.Unix(int64(d)*secondsADay, 0).UTC() }

func (d day) String() string { return d.time().Format(time.DateOnly) }

func (d day) key() []byte { return binary.BigEndian.AppendUint16(nil, uint16(d)) }

// The least and the most days of a person's activity that can be kept.
const (
	MinActivityDays = 31
	MaxActivityDays = 64
)

// activities is keyed by id. A value is ten bytes: an activity.
const activities store.Name = "activity"

// activity is the days on which a person was present. Bit n is n days before last.
type activity struct {
	last day
	bits uint64
}

func readActivity(value []byte) activity {
	if len(value) != 10 {
		return activity{}
	}
	return activity{day(binary.BigEndian.Uint16(value)), binary.BigEndian.Uint64(value[2:])}
}

func (a activity) bytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint16(make([]byte, 0, 10), uint16(a.last)), a.bits)
}

func (a activity) has(d day) bool { return d <= a.last && a.bits>>(a.last-d)&1 == 1 }

func (a activity) with(d day) activity {
	if d > a.last {
		return activity{d, a.bits<<(d-a.last) | 1}
	}
	return activity{a.last, a.bits | 1<<(a.last-d)}
}

// since forgets the days before first, except the last one of all.
func (a activity) since(first day) activity {
	if first > a.last {
		return activity{a.last, 1}
	}
	return activity{a.last, a.bits & (1<<(a.last-first+1) - 1)}
}

// LastActive returns the day on which a person was last present, or the zero time.
func LastActive(r store.Reader, id person.ID) (time.Time, error) {
	values, err := r.Get(activities, id[:])
	if err != nil || values[0] == nil {
		return time.Time{}, err
	}
	return readActivity(values[0]).last.time(), nil
}

// AbsentSince returns those of the ids who have not been present since the day of the cutoff began.
func AbsentSince(r store.Reader, cutoff time.Time, ids ...person.ID) (absent []person.ID, err error) {
	values, err := r.Get(activities, keysOf(ids)...)
	for i, value := range values {
		if readActivity(value).last < dayOf(cutoff) {
			absent = append(absent, ids[i])
		}
	}
	return absent, err
}

func keysOf(ids []person.ID) [][]byte {
	keys := make([][]byte, len(ids))
	for i := range ids {
		keys[i] = ids[i][:]
	}
	return keys
}

// Forget deletes a person's activity.
func Forget(w store.Writer, id person.ID) error { return w.Delete(activities, id[:]) }

// Section is the part of an export that lists a person's active days.
func (t *Tracker) Section(ctx context.Context, id person.ID, _ bool) (json.RawMessage, error) {
	var a activity
	err := t.db.View(ctx, func(r store.Reader) error {
		values, err := r.Get(activities, id[:])
		if err == nil {
			a = readActivity(values[0])
		}
		return err
	})
	if a.bits == 0 {
		return nil, err
	}
	var days []string
	for d := a.last - MaxActivityDays + 1; d <= a.last; d++ {
		if a.has(d) {
			days = append(days, d.String())
		}
	}
	return json.Marshal(map[string][]string{"active_days": days})
}

// TrimActivity forgets each person's active days from before the last keep, except their latest.
func (t *Tracker) TrimActivity(ctx context.Context, now time.Time, keep int) error {
	first := dayOf(now) - day(keep) + 1
	return store.Sweep(ctx, t.db, activities, store.Range{}, func(rows []store.Row) error {
		rows = slices.DeleteFunc(rows, func(row store.Row) bool { a := readActivity(row.Value); return a.since(first) == a })
		if len(rows) == 0 {
			return nil
		}
		for i := range rows {
			rows[i].Value = rows[i].Key
		}
		return t.db.Update(ctx, func(w store.Writer) error {
			current, err := store.Pointed(w, activities, rows)
			for i := 0; i < len(current) && err == nil; i++ {
				err = w.Put(activities, current[i].Key, readActivity(current[i].Value).since(first).bytes())
			}
			return err
		})
	})
}
