package staff

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/store"
)

// LedgerFilter selects the entries with From <= time < Before. A zero field selects all.
type LedgerFilter struct {
	From, Before time.Time
	Purpose      consent.Purpose
}

func (f LedgerFilter) check() error {
	if !f.Before.IsZero() && !f.From.Before(f.Before) {
		return fault.Field("from", "must not be after the end of the range")
	}
	if _, err := consent.ParsePurpose(string(f.Purpose)); err != nil && f.Purpose != "" {
		return fault.Field("purpose", "must be one of %v", consent.Purposes)
	}
	return nil
}

func (f LedgerFilter) holds(e *consent.Entry) bool {
	return (f.Purpose == "" || e.Purpose == f.Purpose) && !e.At.Before(f.From) && (f.Before.IsZero() || e.At.Before(f.Before))
}

func (f LedgerFilter) String() string {
	text := cmp.Or(string(f.Purpose), "all purposes")
	if !f.From.IsZero() {
		text += ", from " + f.From.UTC().Format(time.RFC3339)
	}
	if !f.Before.IsZero() {
		text += ", before " + f.Before.UTC().Format(time.RFC3339)
	}
	return text
}

// Download writes a file. It calls Write for each batch that it reads, even with
// nothing to add, so the writer can tell that it is alive.
type Download func(io.Writer) error

// ExportLedger audits an export of the ledger, and returns the step that writes
// it as CSV: by person, and then by time.
func (s *Service) ExportLedger(ctx context.Context, caller authz.Caller, f LedgerFilter) (Download, error) {
	return read(ctx, s, caller, authz.Privacy, func(d *Deps) (Download, auditlog.Deed, error) {
		download := func(out io.Writer) error { return writeLedger(ctx, d.DB, f, out) }
		return download, auditlog.Deed{Action: auditlog.ExportLedger, Detail: f.String()}, f.check()
	})
}

// The mark at the start makes spreadsheets read the file as UTF-8.
const ledgerHeader = "\uFEFFperson,purpose,action,notice_version,at,actor,actor_id,source\r\n"

func writeLedger(ctx context.Context, db store.DB, f LedgerFilter, out io.Writer) error {
	if _, err := io.WriteString(out, ledgerHeader); err != nil {
		return err
	}
	var batch bytes.Buffer
	table := csv.NewWriter(&batch)
	table.UseCRLF = true
	err := store.Walk(ctx, db, consent.Ledger.Name(), store.Range{}, func(rows []store.Row) error {
		batch.Reset()
		for _, row := range rows {
			e, err := consent.Ledger.Decode(row.Value)
			if err == nil && f.holds(&e) {
				err = table.Write(ledgerRow(&e))
			}
			if err != nil {
				return err
			}
		}
		table.Flush()
		_, err := out.Write(batch.Bytes())
		return err
	})
	if err != nil {
		// A proxy may hide a broken connection, so the file says it too.
		_, _ = fmt.Fprint(out, "INCOMPLETE: the export failed here; run it again\r\n") // the reader may have gone
	}
	return err
}

func ledgerRow(e *consent.Entry) []string {
	var actorID string
	if !e.ActorID.IsZero() {
		actorID = e.ActorID.String()
	}
	return []string{
		inert(e.Person.String()), string(e.Purpose), string(e.Action), inert(e.Version),
		e.At.UTC().Format(time.RFC3339Nano), string(e.Actor), inert(actorID), inert(e.Source),
	}
}

// formula matches where a spreadsheet could begin one: at the start of a cell,
// or after a semicolon, at which many locales split the line.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[-=+@＝＋－＠])`)

// inert keeps text from being taken for a formula.
func inert(text string) string {
	if !formula.MatchString(text) {
		return text
	}
	return formula.ReplaceAllString(text, "$1'$2")
}
