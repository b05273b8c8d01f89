package safety

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
	"nearby/internal/roster"
	"nearby/internal/store"
	"nearby/internal/webhook"
)

// Reason is why one person reports another.
type Reason string

// Reasons lists them all.
var Reasons = []Reason{"harassment", "stalking", "spam", "impersonation", "underage", "inappropriate", "other"}

const (
	// MaxTextLength is the longest text from a reporter or from staff, in characters.
	MaxTextLength = 1000
	// Within repeatReportWindow, at most maxReportsOfOne different reports are
	// kept from one person about another.
	maxReportsOfOne    = 5
	repeatReportWindow = 7 * 24 * time.Hour
)

// CleanText returns free text as it is stored, or a fault that names its field.
func CleanText(field, text string) (string, error) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > MaxTextLength ||
		strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return "", fault.Field(field, "must be at most %d characters, with no control characters but line breaks and tabs", MaxTextLength)
	}
	return text, nil
}

// quota is how many reports a person has sent since a time.
type quota struct {
	Since time.Time `json:"since"`
	Sent  int       `json:"sent"`
}

const (
	quotas      = store.Table[quota]("report_quotas")
	quotaPeriod = 24 * time.Hour
)

// Report tells staff about another person. It answers the same whether or not
// they exist, and whether or not the caller has reported them before.
func (d *Desk) Report(ctx context.Context, caller authz.Caller, about person.ID, reason Reason, text string) error {
	if err := caller.RequirePerson(); err != nil {
		return err
	}
	now := d.Now()
	if err := d.Limiter.Spend(ctx, caller.ID, now, ratelimit.Request); err != nil {
		return err
	}
	text, err := CleanText("text", text)
	switch {
	case err != nil:
		return err
	case about == caller.ID:
		return fault.Field("id", "is the caller's own")
	case !slices.Contains(Reasons, reason):
		return fault.Field("reason", "must be one of %v", Reasons)
	}
	return d.DB.Update(ctx, func(w store.Writer) error {
		if err := RefuseSuspended(w, caller.ID, now); err != nil {
			return err
		}
		number, err := d.spendQuota(w, caller.ID, now)
		if err == nil {
			err = noteSent(w, caller.ID, number, sentReport{reason, now.UTC()})
		}
		if err != nil {
			return err
		}
		known, err := roster.Known(w, about)
		if err != nil || !known[0] {
			return err
		}
		return d.file(w, Event{Person: about, Type: Reported, At: now, Reporter: caller.ID, Reason: reason, Text: text})
	})
}

// RefuseSuspended returns a fault if the person's suspension stands.
func RefuseSuspended(r store.Reader, id person.ID, now time.Time) error {
	record, _, err := roster.Records.Get(r, id[:])
	if err == nil && record.Suspension.Stands(now) {
		return roster.Suspended.Err()
	}
	return err
}

// spendQuota returns the report's number in the person's current quota.
func (d *Desk) spendQuota(w store.Writer, id person.ID, now time.Time) (int, error) {
	q, _, err := quotas.Get(w, id[:])
	if err != nil {
		return 0, err
	}
	if now.Sub(q.Since).Abs() >= quotaPeriod {
		q = quota{Since: now.UTC()}
	}
	if q.Sent++; q.Sent > d.ReportsPerDay {
		refusal := fault.New(fault.Limited, "too_many_reports", "one person can send at most %d reports a day", d.ReportsPerDay)
		refusal.RetryAfter = q.Since.Add(quotaPeriod).Sub(now)
		return 0, refusal
	}
	return q.Sent, quotas.Put(w, id[:], q)
}

// file keeps a report unless it says nothing new. A reporter counts once in a case.
func (d *Desk) file(w store.Writer, e Event) error {
	earlier, err := eventsUnder(w, append(namingLane(e.Reporter), e.Person[:]...))
	if err != nil {
		return err
	}
	earlier = slices.DeleteFunc(earlier, func(r Event) bool { return r.Type != Reported })
	recent := 0
	for _, r := range earlier {
		if e.At.Sub(r.At) >= repeatReportWindow {
			continue
		}
		if recent++; recent == maxReportsOfOne || (r.Reason == e.Reason && r.Text == e.Text) {
			return nil
		}
	}
	c, err := openCase(w, e.Person, e.At)
	if err != nil {
		return err
	}
	if e.FollowUp = slices.ContainsFunc(earlier, func(r Event) bool { return r.Case == c.Number }); e.FollowUp {
		return addToCase(w, &c, &e)
	}
	c.Reporters++
	err = errors.Join(addToCase(w, &c, &e), w.Add(dayCounter(e.At, "reports"), 1), d.Outbox.Add(w, webhook.Event{
		Type: webhook.ReportFiled, At: e.At, Data: webhook.Data{Person: e.Person, Reason: string(e.Reason), Case: uint64(c.Number)},
	}))
	if err != nil {
		return err
	}
	return d.tally(w, reportTally, e.Person, e.Reporter, e.At)
}
