package consent

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"nearby/internal/person"
	"nearby/internal/store"
)

// Grant is a standing consent. The zero value is none.
type Grant struct {
	Version string    `json:"notice_version"`
	Number  uint32    `json:"notice_number"`
	At      time.Time `json:"granted_at"`
}

// Action is what a ledger entry records.
type Action string

// The actions.
const (
	Granted   Action = "granted"
	Withdrawn Action = "withdrawn"
	// Erased is of the whole person, so its entry has no purpose and no version.
	Erased Action = "erased"
)

// Role is the capacity in which someone changed a consent.
type Role string

// Who can change a consent. Only the first two can grant one.
const (
	ByPerson  Role = "person"
	ByService Role = "service"
	ByStaff   Role = "staff"
	BySystem  Role = "system"
)

// Act says who changed a consent, and from where.
type Act struct {
	Actor Role `json:"actor"`
	// ActorID is the opaque id of the backend or the member of staff.
	ActorID person.ID `json:"actor_id,omitzero"`
	Source  string    `json:"source"`
}

// Entry is one line of the ledger. It names people by opaque id alone.
type Entry struct {
	Person  person.ID `json:"person"`
	Purpose Purpose   `json:"purpose,omitempty"`
	Action  Action    `json:"action"`
	Version string    `json:"notice_version,omitempty"`
	At      time.Time `json:"at"`
	Act
}

// Ledger is keyed by person, then by the revision of their record, then by purpose.
const Ledger = store.Table[Entry]("ledger")

// Record appends the entry for a consent going from before to after, and keeps
// the counts. It must share a transaction with the change itself.
func Record(w store.Writer, id person.ID, revision uint64, p Purpose, before, after Grant, by Act, now time.Time) error {
	entry := Entry{Person: id, Purpose: p, Action: Granted, Version: after.Version, At: now.UTC(), Act: by}
	if after.Number == 0 {
		entry.Action, entry.Version = Withdrawn, before.Version
	}
	counts := map[string]int64{dayCounter(now, p, entry.Action): 1}
	counts[standingCounter(p, before.Number)]--
	counts[standingCounter(p, after.Number)]++
	delete(counts, standingCounter(p, 0))
	for counter, delta := range counts {
		if err := w.Add(counter, delta); err != nil {
			return err
		}
	}
	return Ledger.Put(w, ledgerKey(id, revision, string(p)), entry)
}

func ledgerKey(id person.ID, revision uint64, last string) []byte {
	return append(binary.BigEndian.AppendUint64(id[:], revision), last...)
}

// erasureMark takes a purpose's place in a key, and sorts after the withdrawals that go with it.
const erasureMark = "~"

// RecordErasure appends the entry that keeps a restore from bringing the person back.
func RecordErasure(w store.Writer, id person.ID, revision uint64, by Act, now time.Time) error {
	return Ledger.Put(w, ledgerKey(id, revision, erasureMark), Entry{Person: id, Action: Erased, At: now.UTC(), Act: by})
}

// IsErasure reports whether a key of the ledger is that of an erasure.
func IsErasure(key []byte) bool { return bytes.HasSuffix(key, []byte(erasureMark)) }

// Latest returns the key of the newest entry, or nil. It decodes none: revisions follow the clock.
func Latest(r store.Reader) (latest []byte, err error) {
	const revisionAt = len(person.ID{})
	err = r.Scan(Ledger.Name(), store.Range{}, func(key, _ []byte) error {
		if latest == nil || bytes.Compare(key[revisionAt:], latest[revisionAt:]) >= 0 {
			latest = append(latest[:0], key...)
		}
		return nil
	})
	return latest, err
}

// History returns a person's entries, oldest first.
func History(r store.Reader, id person.ID) ([]Entry, error) {
	return Ledger.List(r, store.Range{Prefix: id[:]})
}

func standingCounter(p Purpose, number uint32) string {
	return fmt.Sprintf("consent/standing/%s/%d/", p, number)
}

func dayCounter(day time.Time, p Purpose, a Action) string {
	return fmt.Sprintf("consent/day/%s/%s/%s", day.UTC().Format(time.DateOnly), p, a)
}

// Counts holds the ledger's totals, which name nobody.
type Counts struct{ counters map[string]int64 }

// ReadCounts reads the totals.
func ReadCounts(r store.Reader) (Counts, error) {
	counters, err := r.Counters("consent/")
	return Counts{counters}, err
}

// Standing returns how many people's latest consent is to the notice.
func (c Counts) Standing(n Notice) int64 { return c.counters[standingCounter(n.Purpose, n.Number)] }

// On returns how many entries of one kind were made on a day, in UTC.
func (c Counts) On(day time.Time, p Purpose, a Action) int64 {
	return c.counters[dayCounter(day, p, a)]
}

// Prune deletes the proof of each consent that ended before the cutoff, and of each
// erasure before it. The entry behind a standing consent stays, however old it is.
func Prune(ctx context.Context, db store.DB, cutoff time.Time) error {
	var owner person.ID
	ended := map[Purpose]bool{} // whether a later entry of the owner's is older than the cutoff
	return store.Sweep(ctx, db, Ledger.Name(), store.Range{Reverse: true}, func(rows []store.Row) error {
		var old [][]byte
		for _, row := range rows {
			e, err := Ledger.Decode(row.Value)
			if err != nil {
				return err
			}
			if e.Person != owner {
				owner = e.Person
				clear(ended)
			}
			if e.At.Before(cutoff) {
				if ended[e.Purpose] || e.Action != Granted {
					old = append(old, row.Key)
				}
				ended[e.Purpose] = true
			}
		}
		if len(old) == 0 {
			return nil
		}
		return db.Update(ctx, func(w store.Writer) error { return Ledger.DeleteAll(w, old) })
	})
}
