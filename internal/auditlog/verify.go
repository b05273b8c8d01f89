package auditlog

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/store"
)

const batchRows = 1000

// Verdict is the outcome of checking the chain.
type Verdict struct {
	Intact bool `json:"intact"`
	// Checked entries were found sound. Pruned more came before them.
	Checked uint64 `json:"checked"`
	Pruned  uint64 `json:"pruned"`
	// BrokenAt is the number of the first entry at fault.
	BrokenAt uint64 `json:"broken_at,omitempty"`
	Problem  string `json:"problem,omitempty"`
	// Checkpoint names the newest entry of an intact log. Kept outside the store,
	// it lets a later check notice that the whole log was put back to an older state.
	Checkpoint string `json:"checkpoint,omitempty"`
}

var checkpointFormat = regexp.MustCompile(`^([0-9]{1,19})-[0-9a-f]{64}$`)

func checkpointOf(e end) string { return fmt.Sprintf("%d-%s", e.Number, hex.EncodeToString(e.Hash)) }

func (l *Log) authentic(key, value []byte) bool {
	return len(value) > 2*hashSize && bytes.Equal(value[:hashSize], l.sum("entry", key, value[hashSize:]))
}

// check is the state of one Verify.
type check struct {
	Verdict
	last       end
	checkpoint string
	pinned     uint64
	done       bool
}

func (c *check) fail(number uint64, problem string) {
	if !c.done {
		c.BrokenAt, c.Problem, c.done = number, problem, true
	}
}

func (c *check) reach(e end) {
	if c.last = e; e.Number == c.pinned && c.checkpoint != "" && checkpointOf(e) != c.checkpoint {
		c.fail(e.Number, "the entry is not the one that the checkpoint names")
	}
}

// Verify checks the whole chain, in short transactions, and against an earlier
// verdict's checkpoint if one is given.
func (l *Log) Verify(ctx context.Context, checkpoint string) (Verdict, error) {
	c := check{last: end{Hash: make([]byte, hashSize)}, checkpoint: checkpoint}
	if match := checkpointFormat.FindStringSubmatch(checkpoint); match != nil {
		c.pinned, _ = strconv.ParseUint(match[1], 10, 64) // 19 digits always fit
	} else if checkpoint != "" {
		return Verdict{}, fault.Field("checkpoint", "must be as an earlier check gave it")
	}
	for !c.done {
		if err := l.db.View(ctx, func(r store.Reader) error { return l.checkBatch(r, &c) }); err != nil {
			return Verdict{}, err
		}
	}
	return c.Verdict, nil
}

func (l *Log) checkBatch(r store.Reader, c *check) error {
	// Retention may move the start between batches.
	first, sound, err := l.end(r, start)
	if err != nil {
		return err
	}
	if !sound {
		c.fail(first.Number+1, "the mark of where the log starts was altered")
	} else if c.Pruned = first.Number; first.Number > c.last.Number {
		c.reach(first)
	}
	keys, read := store.Range{Limit: batchRows}, 0
	if c.Checked > 0 {
		keys.After = numberKey(c.last.Number)
	}
	err = r.Scan(entries.Name(), keys, func(key, value []byte) error {
		switch next := c.last.Number + 1; {
		case c.done:
		case !l.authentic(key, value):
			c.fail(next, "the entry was altered or forged")
		case numberOf(key) != next:
			c.fail(next, "the entry is missing")
		case !bytes.Equal(value[hashSize:2*hashSize], c.last.Hash):
			c.fail(next, "the entry does not follow the one before it")
		default:
			c.Checked++
			c.reach(end{Number: next, Hash: bytes.Clone(value[:hashSize])})
		}
		read++
		return nil
	})
	if err != nil || c.done || read == batchRows {
		return err
	}
	newest, sound, err := l.end(r, head)
	switch {
	case !sound || newest.Number != c.last.Number || !bytes.Equal(newest.Hash, c.last.Hash):
		c.fail(c.last.Number+1, "entries were cut from the end, or the mark of the end was altered")
	case c.pinned > c.last.Number:
		c.fail(c.last.Number+1, "the log ends before the checkpoint")
	default:
		c.Intact, c.Checkpoint, c.done = true, checkpointOf(c.last), true
	}
	return err
}

// Prune deletes the entries from before the cutoff, and seals the new start. It
// trusts only an authentic entry's time, so backdating one does not get it removed.
func (l *Log) Prune(ctx context.Context, cutoff time.Time) error {
	for more := true; more; {
		err := l.db.Update(ctx, func(w store.Writer) error {
			rows, err := store.Rows(w, entries.Name(), store.Range{Limit: batchRows})
			old := 0
			for i, row := range rows {
				if e, err := decode(row); err == nil && l.authentic(row.Key, row.Value) {
					if !e.At.Before(cutoff) {
						break
					}
					old = i + 1
				}
			}
			if more = old > 0; !more {
				return err
			}
			return l.drop(w, rows[:old])
		})
		if err != nil {
			return err
		}
	}
	return l.db.Update(ctx, dropIdleNames)
}

func (l *Log) drop(w store.Writer, rows []store.Row) error {
	for _, row := range rows {
		e, _ := decode(row) // an unreadable entry has no index keys to find
		for _, key := range e.indexKeys() {
			if err := w.Delete(index, key); err != nil {
				return err
			}
		}
		if err := entries.Delete(w, row.Key); err != nil {
			return err
		}
	}
	last := rows[len(rows)-1]
	return l.putEnd(w, start, numberOf(last.Key), last.Value[:hashSize])
}

func dropIdleNames(w store.Writer) error {
	actors, err := names.Keys(w, store.Range{})
	if err != nil {
		return err
	}
	for _, actor := range actors {
		deeds, err := store.Rows(w, index, store.Range{Prefix: Filter{Actor: person.ID(actor)}.prefix(), Limit: 1})
		if err == nil && len(deeds) == 0 {
			err = names.Delete(w, actor)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
