package staff

import (
	"context"
	"fmt"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/store"
	"nearby/internal/webhook"
)

// AuditLog returns a page of the log, newest first. An administrator may read
// all of it, and other staff their own entries.
func (s *Service) AuditLog(ctx context.Context, caller authz.Caller, f auditlog.Filter, p store.Page) (auditlog.Page, error) {
	roles := authz.Admin
	if !caller.Roles.Allows(authz.Admin) && (f.Actor.IsZero() || f.Actor == caller.ID) {
		roles, f.Actor = Anyone, caller.ID
	}
	return view(ctx, s, caller, roles, func(r store.Reader) (auditlog.Page, auditlog.Deed, error) {
		page, err := s.deps.Audit.List(r, f, p)
		deed := auditlog.Deed{Action: auditlog.ListAudit, Person: f.Person}
		for i, e := range page.Entries {
			if e.Person == caller.ID {
				page.Entries[i].Others = nil // a reading of their case names its reporters
			}
			// Others are left out, or each reading would copy the last and grow.
			if !e.Person.IsZero() {
				deed.Others = append(deed.Others, e.Person)
			}
		}
		if deed.Person.IsZero() && len(page.Entries) > 0 {
			deed.Detail = fmt.Sprintf("entries %d to %d", page.Entries[len(page.Entries)-1].Number, page.Entries[0].Number)
		}
		return page, deed, err
	})
}

// VerifyAudit checks the whole chain, and against an earlier verdict's checkpoint
// unless that is empty. It takes time in proportion to the log.
func (s *Service) VerifyAudit(ctx context.Context, caller authz.Caller, checkpoint string) (auditlog.Verdict, error) {
	return read(ctx, s, caller, Anyone, func(d *Deps) (auditlog.Verdict, auditlog.Deed, error) {
		verdict, err := d.Audit.Verify(ctx, checkpoint)
		deed := auditlog.Deed{Action: auditlog.VerifyAudit, Detail: "intact"}
		if !verdict.Intact {
			deed.Detail = fmt.Sprintf("broken at %d", verdict.BrokenAt)
		}
		return verdict, deed, err
	})
}

// Outbox returns the state of the webhooks. It is for administrators.
func (s *Service) Outbox(ctx context.Context, caller authz.Caller) (webhook.Health, error) {
	return view(ctx, s, caller, authz.Admin, func(r store.Reader) (webhook.Health, auditlog.Deed, error) {
		health, err := s.deps.Outbox.Health(r)
		return health, auditlog.Deed{}, err
	})
}

// Compact returns once all that was erased has left the store's files. It is for administrators.
func (s *Service) Compact(ctx context.Context, caller authz.Caller) error {
	err := s.write(ctx, caller, authz.Admin, func(store.Writer, time.Time) (auditlog.Deed, error) {
		return auditlog.Deed{Action: auditlog.Compact}, nil
	})
	if err != nil {
		return err
	}
	return s.deps.DB.Compact(ctx)
}
