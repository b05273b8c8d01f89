// Package importer moves places between a file and a running server.
package importer

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"nearby/internal/placefile"
	"nearby/internal/places"
)

// Counts says what became of a file's rows: Rows = Valid + Repeated + Rejected.
type Counts struct {
	Rows  int
	Valid int
	// Repeated rows say exactly what an earlier one does.
	Repeated int
	Rejected int
}

// Plan is a file that has been checked to its end, with nothing sent yet.
//
// It holds the places on disk in order of id. That brings repeats of an id
// together without a set of ids in memory, and lets the server's store append to
// its pages, where the file's own order would rewrite them all for every batch.
type Plan struct {
	Counts
	// rows are an id, a zero, a location and a packed place.
	rows sorter
	// problems are a location and a reason.
	problems sorter
}

const locationBytes = 12

func appendLocation(dst []byte, at placefile.Location) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(at.Line)), uint32(at.Feature))
}

func cutLocation(record []byte) (placefile.Location, []byte) {
	line, feature := binary.BigEndian.Uint64(record), binary.BigEndian.Uint32(record[8:])
	return placefile.Location{Line: int(line), Feature: int(feature)}, record[locationBytes:]
}

// Progress hears of so many more rows being done.
type Progress func(rows int)

// Check reads a file. Close the plan afterwards.
func Check(file *placefile.File, progress Progress) (*Plan, error) {
	p := new(Plan)
	if err := p.check(file, progress); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Plan) check(file *placefile.File, progress Progress) error {
	const step = 1000
	err := file.Read(func(row placefile.Row) error {
		if p.Rows++; p.Rows%step == 0 {
			progress(step)
		}
		if row.Err != nil {
			return p.reject(row.Location, row.Err.Error())
		}
		return p.add(row.Place, row.Location)
	})
	if progress(p.Rows % step); err != nil {
		return err
	}
	return p.merge(func(places.Place) error { p.Valid++; return nil },
		func(at, first placefile.Location, id string, same bool) error {
			if same {
				p.Repeated++
				return nil
			}
			return p.reject(at, fmt.Sprintf("id %q repeats %v with other values; the first stays", id, first))
		})
}

func (p *Plan) add(place places.Place, at placefile.Location) error {
	record := append(append(make([]byte, 0, 512), place.ID()...), 0)
	return p.rows.add(append(appendLocation(record, at), place.Packed()...))
}

func (p *Plan) reject(at placefile.Location, reason string) error {
	p.Rejected++
	return p.problems.add(append(appendLocation(nil, at), reason...))
}

// merge visits the first valid row of each id, and then its repeats.
func (p *Plan) merge(keep func(places.Place) error, repeat func(at, first placefile.Location, id string, same bool) error) error {
	var kept places.Place
	var keptAt placefile.Location
	return p.rows.each(func(record []byte) (err error) {
		id, rest, _ := bytes.Cut(record, []byte{0})
		at, packed := cutLocation(rest)
		if kept != (places.Place{}) && kept.ID() == string(id) {
			return repeat(at, keptAt, kept.ID(), kept.Packed() == string(packed))
		}
		if kept, err = places.Unpack(string(packed)); err != nil {
			return err
		}
		keptAt = at
		return keep(kept)
	})
}

// Places visits the valid places in order of id.
func (p *Plan) Places(visit func(places.Place) error) error {
	return p.merge(visit, func(_, _ placefile.Location, _ string, _ bool) error { return nil })
}

// Problems visits the rejected rows in the file's order.
func (p *Plan) Problems(visit func(at placefile.Location, reason string)) error {
	return p.problems.each(func(record []byte) error {
		at, reason := cutLocation(record)
		visit(at, string(reason))
		return nil
	})
}

// Close frees the plan's temporary files.
func (p *Plan) Close() {
	p.rows.close()
	p.problems.close()
}
