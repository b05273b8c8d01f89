package staff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/store"
)

// shown fills in the names of staff in events, and returns everyone whom the events name.
func (s *Service) shown(r store.Reader, events []safety.Event) (ids []person.ID, err error) {
	names := map[person.ID]string{{}: ""}
	for i := 0; i < len(events) && err == nil; i++ {
		e := &events[i]
		if _, seen := names[e.Staff]; !seen {
			names[e.Staff], err = s.deps.Audit.Name(r, e.Staff)
		}
		e.StaffName = names[e.Staff]
		ids = append(append(ids, e.Person), e.Names()...)
	}
	return ids, err
}

// Signals returns a page of everyone else's signals, newest first: of one kind, unless that is empty.
func (s *Service) Signals(ctx context.Context, caller authz.Caller, kind abuse.Kind, p store.Page) (safety.Events, error) {
	return view(ctx, s, caller, authz.Safety, func(r store.Reader) (page safety.Events, deed auditlog.Deed, err error) {
		deed.Action = auditlog.ListSignals
		if page, err = safety.Signals(r, kind, p); err == nil {
			page.Events = slices.DeleteFunc(page.Events, func(e safety.Event) bool { return e.Person == caller.ID })
			deed.Others, err = s.shown(r, page.Events)
		}
		return page, deed, err
	})
}

// Timeline returns a page of the signals, reports and decisions about a person, newest first.
func (s *Service) Timeline(ctx context.Context, caller authz.Caller, id person.ID, p store.Page) (safety.Events, error) {
	return view(ctx, s, caller, authz.Safety, func(r store.Reader) (page safety.Events, deed auditlog.Deed, err error) {
		deed = auditlog.Deed{Action: auditlog.ReadTimeline, Person: id}
		if id == caller.ID {
			return page, deed, errOwnCase
		}
		if page, err = safety.Timeline(r, id, p); err == nil {
			deed.Others, err = s.shown(r, page.Events)
		}
		return page, deed, err
	})
}

// QueueFilter chooses a queue. The zero value is the open cases, newest first.
type QueueFilter struct {
	Status      safety.Status
	OldestFirst bool
}

// Queue returns a page of other people's cases, and how many there are of each status.
func (s *Service) Queue(ctx context.Context, caller authz.Caller, f QueueFilter, p store.Page) (safety.Queue, error) {
	return view(ctx, s, caller, authz.Safety, func(r store.Reader) (safety.Queue, auditlog.Deed, error) {
		queue, err := safety.ReadQueue(r, cmp.Or(f.Status, safety.Open), f.OldestFirst, p)
		queue.Cases = slices.DeleteFunc(queue.Cases, func(c safety.Case) bool { return c.Person == caller.ID })
		deed := auditlog.Deed{Action: auditlog.ListCases}
		for _, c := range queue.Cases {
			deed.Others = append(deed.Others, c.Person)
		}
		return queue, deed, err
	})
}

// CaseFile is a case, its person, and a page of its events.
type CaseFile struct {
	Case   safety.Case `json:"case"`
	Person Person      `json:"person"`
	safety.Events
}

func caseDetail(n safety.CaseNumber) string { return fmt.Sprintf("case %d", n) }

// othersCase returns a case, unless it is the caller's own.
func othersCase(r store.Reader, caller authz.Caller, n safety.CaseNumber) (safety.Case, error) {
	c, err := safety.GetCase(r, n)
	if err == nil && c.Person == caller.ID {
		return safety.Case{}, errOwnCase
	}
	return c, err
}

// Case returns one case.
func (s *Service) Case(ctx context.Context, caller authz.Caller, n safety.CaseNumber, p store.Page) (CaseFile, error) {
	return read(ctx, s, caller, authz.Safety, func(d *Deps) (file CaseFile, deed auditlog.Deed, err error) {
		err = d.DB.View(ctx, func(r store.Reader) (err error) {
			if file.Case, err = othersCase(r, caller, n); err == nil {
				file.Events, err = safety.CaseEvents(r, n, p)
			}
			if err == nil {
				deed.Others, err = s.shown(r, file.Events.Events)
			}
			return err
		})
		if err == nil {
			file.Person, err = d.person(ctx, caller, file.Case.Person)
		}
		deed.Action, deed.Person, deed.Detail = auditlog.ReadCase, file.Case.Person, caseDetail(n)
		return file, deed, err
	})
}

var decisions = map[safety.Status]auditlog.Action{
	safety.Open: auditlog.ReopenCase, safety.Dismissed: auditlog.DismissCase, safety.Actioned: auditlog.ActionCase,
}

// Decide closes an open case as dismissed or actioned, or opens a closed one again. The note may be empty.
func (s *Service) Decide(ctx context.Context, caller authz.Caller, n safety.CaseNumber, status safety.Status, note string) (decided safety.Case, err error) {
	err = s.write(ctx, caller, authz.Safety, func(w store.Writer, now time.Time) (auditlog.Deed, error) {
		note, err := safety.CleanText("note", note)
		if err == nil {
			_, err = othersCase(w, caller, n)
		}
		if err == nil {
			decided, err = safety.Decide(w, n, status, caller.ID, note, now)
		}
		return auditlog.Deed{Action: decisions[status], Person: decided.Person, Detail: caseDetail(n)}, err
	})
	return decided, err
}

// Explanation answers "why can't A see B?". It never holds a distance.
type Explanation struct {
	Visible bool `json:"visible"`
	// Rule is the first that keeps them apart. Of is whom it is about, or for a
	// block who made it, and is zero for a rule about both.
	Rule roster.Rule `json:"rule,omitempty"`
	Of   person.ID   `json:"of,omitzero"`
}

// Explain says why the viewer cannot see the target, judged on cloaked points.
func (s *Service) Explain(ctx context.Context, caller authz.Caller, viewer, target person.ID) (Explanation, error) {
	return read(ctx, s, caller, authz.Safety, func(d *Deps) (Explanation, auditlog.Deed, error) {
		deed := auditlog.Deed{Action: auditlog.Explain, Person: target, Others: []person.ID{viewer}}
		if viewer == caller.ID || target == caller.ID {
			return Explanation{}, deed, errOwnCase
		}
		if viewer == target {
			return Explanation{}, deed, fault.Field("target", "must be someone other than the viewer")
		}
		verdict, err := d.People.Explain(ctx, caller, viewer, target)
		return Explanation{verdict.Rule == "", verdict.Rule, verdict.Of}, deed, err
	})
}
