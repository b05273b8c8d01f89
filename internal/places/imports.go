package places

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/store"
)

// An import is all or nothing without being one huge transaction, which would
// hold up every withdrawal and block. Its batches wait where no search looks. One
// small write commits it, and from then on whoever comes by moves the batches into
// the collection: the importer, or a sweep on any node, or the next start.
const (
	importsTable store.Table[importRow] = "place_imports"
	// stagedTable holds packed places end to end, under their import's id and batch number.
	stagedTable store.Name = "place_import_batches"

	// importLifetime is how long an import is kept after it was last used.
	importLifetime = time.Hour
	// commitBatches bounds the work of one call of Commit.
	commitBatches = 8
)

type importRow struct {
	Collection string    `json:"collection"`
	Used       time.Time `json:"used"`
	Committed  bool      `json:"committed"`
	Aborted    bool      `json:"aborted"`
	// The batches numbered from Done up to Staged are waiting.
	Staged uint32 `json:"staged"`
	Done   uint32 `json:"done"`
}

func batchKey(id string, number uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte(id), number)
}

var (
	errNoImport  = fault.New(fault.NotFound, "no_such_import", "there is no such import; it was abandoned, or went unused for an hour")
	errCommitted = fault.New(fault.Conflict, "import_committed", "the import is already committed")
)

// Begin starts an all-or-nothing import into a collection, and returns its id.
func (s *Service) Begin(ctx context.Context, caller authz.Caller, name string) (string, error) {
	if err := s.admitWrite(ctx, &caller, name); err != nil {
		return "", err
	}
	id, row := rand.Text(), importRow{Collection: name, Used: s.Now()}
	return id, s.DB.Update(ctx, func(w store.Writer) error { return importsTable.Put(w, []byte(id), row) })
}

// Stage adds a batch to an import. Sending one twice does no harm.
func (s *Service) Stage(ctx context.Context, caller authz.Caller, id string, batch []Document, datum geo.Datum) error {
	if err := s.admitManager(ctx, &caller); err != nil {
		return err
	}
	checked, err := s.checkBatch(batch, datum)
	if err != nil {
		return err
	}
	var packed []byte
	for _, p := range checked {
		packed = appendSized(packed, p.packed)
	}
	_, err = s.changeImport(ctx, id, func(w store.Writer, row *importRow) error {
		if err := row.open(); err != nil {
			return err
		}
		row.Staged++
		return w.Put(stagedTable, batchKey(id, row.Staged-1), packed)
	})
	return err
}

// Commit makes an import certain, and moves some of it into its collection. It
// returns how many batches are left, which calling it again hurries along.
func (s *Service) Commit(ctx context.Context, caller authz.Caller, id string) (pending int, err error) {
	if err := s.admitManager(ctx, &caller); err != nil {
		return 0, err
	}
	row, err := s.changeImport(ctx, id, func(w store.Writer, row *importRow) error {
		switch {
		case row.Aborted:
			return errNoImport
		case row.Committed:
			return nil
		}
		row.Committed = true
		return s.audit(w, &caller, auditlog.ImportPlaces, row.Collection)
	})
	for i := 0; i < commitBatches && err == nil && row.Done < row.Staged; i++ {
		row, err = s.advance(ctx, id)
	}
	return int(row.Staged - row.Done), err
}

// Abort abandons an import that is not committed. A sweep frees its batches.
func (s *Service) Abort(ctx context.Context, caller authz.Caller, id string) error {
	if err := s.admitManager(ctx, &caller); err != nil {
		return err
	}
	_, err := s.changeImport(ctx, id, func(_ store.Writer, row *importRow) error {
		if row.Aborted = true; row.Committed {
			return errCommitted
		}
		return nil
	})
	return err
}

// Sweep finishes the imports that are committed, and frees those that were abandoned.
func (s *Service) Sweep(ctx context.Context) error {
	now := s.Now()
	stale := func(row *importRow) bool { return now.Sub(row.Used) > importLifetime }
	var due []string
	err := s.DB.View(ctx, func(r store.Reader) error {
		due = nil
		return importsTable.Scan(r, store.Range{}, func(id []byte, row importRow) error {
			if row.Done < row.Staged && (row.Committed || row.Aborted || stale(&row)) {
				due = append(due, string(id))
			}
			return nil
		})
	})
	for _, id := range due {
		row, failure := s.changeImport(ctx, id, func(_ store.Writer, row *importRow) error {
			row.Aborted = row.Aborted || !row.Committed && stale(row)
			return nil
		})
		for failure == nil && (row.Committed || row.Aborted) && row.Done < row.Staged {
			row, failure = s.advance(ctx, id)
		}
		err = errors.Join(err, failure)
	}
	_, failure := store.Prune(ctx, s.DB, importsTable, store.Range{}, func(_ []byte, row importRow) bool {
		return row.Done == row.Staged && stale(&row)
	})
	return errors.Join(err, failure)
}

func (r *importRow) open() error {
	switch {
	case r.Committed:
		return errCommitted
	case r.Aborted:
		return errNoImport
	}
	return nil
}

// advance takes the next batch of an import that is decided, and saves its places
// if the decision was to commit.
func (s *Service) advance(ctx context.Context, id string) (importRow, error) {
	return s.changeImport(ctx, id, func(w store.Writer, row *importRow) error {
		if row.Done == row.Staged {
			return nil
		}
		key := batchKey(id, row.Done)
		if row.Done++; row.Committed {
			values, err := w.Get(stagedTable, key)
			if err != nil {
				return err
			}
			batch, err := unpackAll(string(values[0]))
			if err != nil {
				return store.Unreadable(err)
			}
			if err := save(w, row.Collection, batch); err != nil {
				return err
			}
		}
		return w.Delete(stagedTable, key)
	})
}

func (s *Service) changeImport(ctx context.Context, id string, change func(store.Writer, *importRow) error) (row importRow, err error) {
	if CheckID(id) != nil {
		return row, errNoImport
	}
	now := s.Now()
	err = s.DB.Update(ctx, func(w store.Writer) (err error) {
		var found bool
		if row, found, err = importsTable.Get(w, []byte(id)); err == nil && !found {
			err = errNoImport
		}
		if err == nil {
			err = change(w, &row)
		}
		if row.Used = now; err != nil {
			return err
		}
		return importsTable.Put(w, []byte(id), row)
	})
	return row, err
}

func unpackAll(packed string) (batch []Place, err error) {
	for len(batch) == 0 || packed != "" {
		one, rest, ok := tryCutSized(packed)
		p, err := Unpack(one)
		if !ok || err != nil {
			return nil, errDamaged
		}
		batch, packed = append(batch, p), rest
	}
	return batch, nil
}
