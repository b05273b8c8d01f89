package places

import (
	"context"
	"fmt"
	"unicode"
	"unicode/utf8"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/store"
)

// placesTable holds each packed place under its collection and id. A row with
// an empty id says that the collection exists.
const placesTable store.Name = "places"

const keySeparator = "\x00"

// The limits of a batch, which is one transaction: its places, and its size as JSON.
const (
	MaxBatch      = 2000
	MaxBatchBytes = 1 << 20
)

func keyOf(collection, id string) []byte { return []byte(collection + keySeparator + id) }

// CheckCollection refuses what cannot be a collection's name.
func CheckCollection(name string) error {
	valid := name != "" && utf8.RuneCountInString(name) <= 64
	for i, r := range name {
		valid = valid && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || i > 0 && (r == '-' || r == '.' || r == ':' || unicode.IsMark(r)))
	}
	if !valid {
		return fault.Field("collection", "must be 1 to 64 letters, digits and underscores, with any of - . : after the first")
	}
	return nil
}

// Put creates or replaces a place, and its collection if need be.
func (s *Service) Put(ctx context.Context, caller authz.Caller, name string, d Document) (Place, error) {
	if err := s.admitWrite(ctx, &caller, name); err != nil {
		return Place{}, err
	}
	p, err := d.Place(s.Datum)
	if err != nil {
		return Place{}, err
	}
	return p, s.put(ctx, &caller, name, []Place{p})
}

// PutAll is Put for a batch, which is saved whole or not at all.
func (s *Service) PutAll(ctx context.Context, caller authz.Caller, name string, batch []Document, datum geo.Datum) error {
	if err := s.admitWrite(ctx, &caller, name); err != nil {
		return err
	}
	checked, err := s.checkBatch(batch, datum)
	if err != nil {
		return err
	}
	return s.put(ctx, &caller, name, checked)
}

func (s *Service) put(ctx context.Context, caller *authz.Caller, name string, batch []Place) error {
	return s.DB.Update(ctx, func(w store.Writer) error {
		if err := s.audit(w, caller, auditlog.PutPlaces, fmt.Sprintf("%d in %s", len(batch), name)); err != nil {
			return err
		}
		return save(w, name, batch)
	})
}

// Delete removes a place, if it is there.
func (s *Service) Delete(ctx context.Context, caller authz.Caller, name, id string) error {
	if err := s.admitWrite(ctx, &caller, name); err != nil {
		return err
	}
	if err := CheckID(id); err != nil {
		return err
	}
	return s.DB.Update(ctx, func(w store.Writer) error {
		if err := s.audit(w, &caller, auditlog.DeletePlace, name); err != nil {
			return err
		}
		return w.Delete(placesTable, keyOf(name, id))
	})
}

// Drop removes a collection, if it is there. It works in short transactions so as
// not to hold up other writes; if it is cut short, calling it again finishes it.
func (s *Service) Drop(ctx context.Context, caller authz.Caller, name string) error {
	if err := s.admitWrite(ctx, &caller, name); err != nil {
		return err
	}
	// Backward, so that the row that says the collection exists goes last.
	rows := store.Range{Prefix: keyOf(name, ""), Reverse: true, Limit: MaxBatch}
	table, ctx := store.Table[Place](placesTable), context.WithoutCancel(ctx)
	for first, more := true, true; more; first = false {
		err := s.DB.Update(ctx, func(w store.Writer) error {
			if first {
				if err := s.audit(w, &caller, auditlog.DropPlaces, name); err != nil {
					return err
				}
			}
			keys, err := table.Keys(w, rows)
			if more = len(keys) == MaxBatch; err != nil {
				return err
			}
			return table.DeleteAll(w, keys)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) admitWrite(ctx context.Context, caller *authz.Caller, name string) error {
	if err := s.admitManager(ctx, caller); err != nil {
		return err
	}
	return CheckCollection(name)
}

func (s *Service) checkBatch(batch []Document, datum geo.Datum) (checked []Place, err error) {
	if datum, err = datum.Or(s.Datum); err != nil {
		return nil, err
	}
	if len(batch) == 0 || len(batch) > MaxBatch {
		return nil, fault.Field("places", "must hold 1 to %d places", MaxBatch)
	}
	checked = make([]Place, len(batch))
	for i := range batch {
		if checked[i], err = batch[i].Place(datum); err != nil {
			return nil, within(fmt.Sprintf("places[%d]", i), err)
		}
	}
	return checked, nil
}

func save(w store.Writer, name string, batch []Place) error {
	marker, err := w.Get(placesTable, keyOf(name, ""))
	if err == nil && marker[0] == nil {
		err = w.Put(placesTable, keyOf(name, ""), []byte("{}"))
	}
	for i := 0; i < len(batch) && err == nil; i++ {
		err = w.Put(placesTable, keyOf(name, batch[i].ID()), []byte(batch[i].packed))
	}
	return err
}
