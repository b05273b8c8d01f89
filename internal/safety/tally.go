package safety

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/person"
	"nearby/internal/store"
)

// tallyKind is the last byte of a tally's keys.
type tallyKind byte

const blockTally, reportTally tallyKind = 'b', 'r'

// tally is the last few different people who blocked, or reported, one person.
// It holds no more than the threshold, however many there were.
type tally struct {
	Marks     []mark    `json:"marks"`
	Signalled time.Time `json:"signalled,omitzero"`
}

type mark struct {
	By person.ID `json:"by"`
	At time.Time `json:"at"`
}

const (
	// tallies is keyed by the receiver, then the kind.
	tallies = store.Table[tally]("tallies")
	// tallyIndex leads from whoever made a mark to its tally.
	tallyIndex store.Name = "tally_index"
)

func (d *Desk) threshold(kind tallyKind) abuse.Threshold {
	if kind == blockTally {
		return d.ManyBlocks
	}
	return d.ManyReports
}

// editTally lets edit change a tally, and keeps the index in step.
func editTally(w store.Writer, key []byte, edit func(*tally)) error {
	t, found, err := tallies.Get(w, key)
	if err != nil {
		return err
	}
	before := slices.Clone(t.Marks)
	edit(&t)
	for _, m := range before {
		if !slices.Contains(t.Marks, m) {
			err = errors.Join(err, w.Delete(tallyIndex, slices.Concat(m.By[:], key)))
		}
	}
	for _, m := range t.Marks {
		if !slices.Contains(before, m) {
			err = errors.Join(err, w.Put(tallyIndex, slices.Concat(m.By[:], key), key))
		}
	}
	switch {
	case len(t.Marks) > 0:
		return errors.Join(err, tallies.Put(w, key, t))
	case found:
		return errors.Join(err, tallies.Delete(w, key))
	}
	return err
}

func (t *tally) dropBefore(cutoff time.Time) {
	t.Marks = slices.DeleteFunc(t.Marks, func(m mark) bool { return !m.At.After(cutoff) })
}

// tally counts one person's block or report of another. Enough different people
// raise a signal, at most once in each window.
func (d *Desk) tally(w store.Writer, kind tallyKind, receiver, by person.ID, now time.Time) error {
	limit, met := d.threshold(kind), false
	err := editTally(w, append(receiver[:], byte(kind)), func(t *tally) {
		t.dropBefore(now.Add(-limit.Window))
		if slices.ContainsFunc(t.Marks, func(m mark) bool { return m.By == by }) {
			return
		}
		t.Marks = append(t.Marks[max(0, len(t.Marks)+1-limit.Count):], mark{by, now.UTC()})
		if met = len(t.Marks) == limit.Count && now.Sub(t.Signalled) >= limit.Window; met {
			t.Signalled = now.UTC()
		}
	})
	if err != nil || !met {
		return err
	}
	signal, verb := abuse.Signal{Person: receiver, Kind: abuse.ManyBlocks, At: now}, "Blocked"
	if kind == reportTally {
		signal.Kind, verb = abuse.ManyReports, "Reported"
	}
	signal.Evidence = fmt.Sprintf("%s by %d different people within %.4g hours.", verb, limit.Count, limit.Window.Hours())
	return d.raise(w, signal)
}
