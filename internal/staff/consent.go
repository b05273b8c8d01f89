package staff

import (
	"context"
	"slices"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/people"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/store"
)

// Consent is where a person stood on one purpose at some time.
type Consent struct {
	Purpose consent.Purpose `json:"purpose"`
	// Granted is false if they had not agreed, or if the consent was Outdated by a newer notice.
	Granted   bool      `json:"granted"`
	Outdated  bool      `json:"outdated"`
	Version   string    `json:"notice_version,omitempty"`
	GrantedAt time.Time `json:"granted_at,omitzero"`
}

// consent judges a grant by the notices published up to asOf, or by all if that is zero.
func (d *Deps) consent(p consent.Purpose, version string, grantedAt, asOf time.Time) Consent {
	c := Consent{Purpose: p, Version: version, GrantedAt: grantedAt}
	if version == "" {
		return c
	}
	notices := d.People.Notices.Of(p)
	later := notices[1+slices.IndexFunc(notices, func(n consent.Notice) bool { return n.Version == version }):]
	c.Outdated = slices.ContainsFunc(later, func(n consent.Notice) bool {
		return n.Reconsent && (asOf.IsZero() || !n.PublishedAt.After(asOf))
	})
	c.Granted = !c.Outdated
	return c
}

// Consents is a person's history, and what they had agreed to at one time.
type Consents struct {
	AsOf     time.Time `json:"as_of"`
	Consents []Consent `json:"consents"`
	// History is all that the ledger still holds, oldest first.
	History []consent.Entry `json:"history"`
}

// Consents returns a person's consents as of a time, or as of now if that is zero.
func (s *Service) Consents(ctx context.Context, caller authz.Caller, id person.ID, asOf time.Time) (Consents, error) {
	return read(ctx, s, caller, authz.Privacy, func(d *Deps) (all Consents, deed auditlog.Deed, err error) {
		if err = somebody(id); err == nil {
			err = d.DB.Sync(ctx)
		}
		if err == nil {
			err = d.DB.View(ctx, func(r store.Reader) (err error) {
				all.History, err = consent.History(r, id)
				return err
			})
		}
		for _, p := range consent.Purposes {
			var grant consent.Entry
			for _, e := range all.History {
				if e.Purpose == p && (asOf.IsZero() || !e.At.After(asOf)) {
					grant = e
				}
			}
			if grant.Action == consent.Withdrawn {
				grant = consent.Entry{}
			}
			all.Consents = append(all.Consents, d.consent(p, grant.Version, grant.At, asOf))
		}
		if all.AsOf = asOf.UTC(); asOf.IsZero() {
			all.AsOf = d.Now().UTC()
		}
		return all, auditlog.Deed{Action: auditlog.ReadConsents, Person: id}, err
	})
}

func act(caller authz.Caller, source string) consent.Act {
	return consent.Act{Actor: consent.ByStaff, ActorID: caller.ID, Source: source}
}

// Withdraw ends a person's consent to a purpose, on their behalf.
func (s *Service) Withdraw(ctx context.Context, caller authz.Caller, id person.ID, p consent.Purpose) error {
	deed := auditlog.Deed{Action: auditlog.Withdraw, Person: id, Detail: string(p)}
	return s.edit(ctx, caller, authz.Privacy, deed, func(_ store.Writer, c *roster.Change) error {
		c.Withdraw(p, act(caller, "admin"))
		_, err := consent.ParsePurpose(string(p))
		return err
	})
}

// Export returns everything held on a person, without coordinates.
func (s *Service) Export(ctx context.Context, caller authz.Caller, id person.ID) (people.Export, error) {
	return read(ctx, s, caller, authz.Privacy, func(d *Deps) (export people.Export, deed auditlog.Deed, err error) {
		if err = somebody(id); err == nil {
			export, err = d.People.ExportFor(ctx, caller, id)
		}
		return export, auditlog.Deed{Action: auditlog.Export, Person: id}, err
	})
}

// Erase erases a person, as they could themself.
func (s *Service) Erase(ctx context.Context, caller authz.Caller, id person.ID) error {
	return s.edit(ctx, caller, authz.Privacy, auditlog.Deed{Action: auditlog.Erase, Person: id}, func(w store.Writer, c *roster.Change) error {
		return c.Erase(w, act(caller, "erasure"))
	})
}

// Uptake is a notice, and how many people's standing consent is to it.
type Uptake struct {
	consent.Notice
	// Current marks the notice to show. Consent to one that is not InForce no longer counts.
	Current bool  `json:"current"`
	InForce bool  `json:"in_force"`
	People  int64 `json:"people"`
	// Share is People over all who have a standing consent to the purpose, from 0 to 1.
	Share float64 `json:"share"`
}

// Notices returns every notice with its uptake, by purpose and then newest first.
func (s *Service) Notices(ctx context.Context, caller authz.Caller) ([]Uptake, error) {
	d, err := s.admit(ctx, caller, authz.Privacy)
	if err == nil {
		err = d.DB.Sync(ctx)
	}
	if err != nil {
		return nil, err
	}
	var counts consent.Counts
	if err := d.DB.View(ctx, func(r store.Reader) (err error) { counts, err = consent.ReadCounts(r); return err }); err != nil {
		return nil, err
	}
	var all []Uptake
	for _, p := range consent.Purposes {
		notices, required, total := d.People.Notices.Of(p), d.People.Notices.Required(p), int64(0)
		for _, n := range notices {
			total += counts.Standing(n)
		}
		for i, n := range slices.Backward(notices) {
			agreed := counts.Standing(n)
			all = append(all, Uptake{n, i == len(notices)-1, n.Number >= required, agreed, float64(agreed) / float64(max(total, 1))})
		}
	}
	return all, nil
}

// Publish adds a version of a purpose's notice, and returns it numbered and dated.
func (s *Service) Publish(ctx context.Context, caller authz.Caller, draft consent.Notice) (notice consent.Notice, err error) {
	err = s.write(ctx, caller, authz.Privacy, func(w store.Writer, now time.Time) (deed auditlog.Deed, err error) {
		notice, err = consent.Publish(w, draft, now)
		return auditlog.Deed{Action: auditlog.PublishNotice, Detail: string(notice.Purpose) + " " + notice.Version}, err
	})
	return notice, err
}
