package staff

import (
	"context"
	"strings"
	"time"

	"nearby/internal/auditlog"
	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/roster"
	"nearby/internal/safety"
	"nearby/internal/stats"
	"nearby/internal/store"
)

// recentCases is how many of a person's cases their view lists.
const recentCases = 20

// Person is what staff may know of someone. Any id has one, on record or not.
type Person struct {
	ID person.ID `json:"id"`
	// OnRecord is false for someone who was erased or never took part.
	OnRecord  bool            `json:"on_record"`
	Identity  person.Identity `json:"identity,omitzero"`
	Pool      person.Pool     `json:"pool,omitempty"`
	CreatedAt time.Time       `json:"created_at,omitzero"`
	Present   bool            `json:"present"`
	// LastActive is a day, in UTC.
	LastActive time.Time       `json:"last_active,omitzero"`
	Settings   roster.Settings `json:"settings"`
	Consents   []Consent       `json:"consents"`
	// Blocks is how many people they have blocked.
	Blocks  int  `json:"blocks"`
	Courier bool `json:"courier"`

	// Suspension is zero unless it stands. Its reason, Hiding and Cases are for the safety role,
	// and never for the person themself.
	Suspension roster.Restriction `json:"suspension,omitzero"`
	Hiding     roster.Restriction `json:"hiding,omitzero"`
	Cases      []safety.Case      `json:"cases,omitempty"`
}

// Person returns the view of the person with an id. It is for all staff.
func (s *Service) Person(ctx context.Context, caller authz.Caller, id person.ID) (Person, error) {
	return read(ctx, s, caller, Anyone, func(d *Deps) (Person, auditlog.Deed, error) {
		p, err := d.person(ctx, caller, id)
		return p, auditlog.Deed{Action: auditlog.ReadPerson, Person: id}, err
	})
}

// LookUp returns the view of the person whom query names, as a subject of the
// issuer or as an id. A subject on record comes first, since one may look like
// an id. An empty issuer is the caller's own first. Only the id is audited.
func (s *Service) LookUp(ctx context.Context, caller authz.Caller, query, issuer string) (Person, error) {
	return read(ctx, s, caller, Anyone, func(d *Deps) (p Person, deed auditlog.Deed, err error) {
		id, err := d.find(ctx, caller, query, issuer)
		if err == nil {
			p, err = d.person(ctx, caller, id)
		}
		return p, auditlog.Deed{Action: auditlog.LookUp, Person: id}, err
	})
}

// find prefers whichever reading of query has left a trace: a record, or an entry in the ledger.
// If none has, a query in the form of an id is that id.
func (d *Deps) find(ctx context.Context, caller authz.Caller, query, issuer string) (id person.ID, err error) {
	if strings.TrimSpace(query) == "" {
		return person.ID{}, fault.Field("query", "must be a subject or an id")
	}
	var readings []person.ID
	for _, subject := range []string{query, strings.TrimSpace(query)} {
		var who person.Identity
		if who, err = d.People.Verifier.Identify(caller, subject, issuer); err == nil {
			id = d.People.Keys.PersonID(who)
			readings = append(readings, id)
		}
	}
	if err != nil {
		return person.ID{}, err
	}
	if literal, err := person.ParseID(strings.TrimSpace(query)); err == nil && !literal.IsZero() {
		id, readings = literal, append(readings, literal)
	}
	err = d.DB.View(ctx, func(r store.Reader) error {
		for _, reading := range readings {
			for _, table := range []store.Name{roster.Records.Name(), consent.Ledger.Name()} {
				rows, err := store.Rows(r, table, store.Range{Prefix: reading[:], Limit: 1})
				if len(rows) > 0 || err != nil {
					id = reading
					return err
				}
			}
		}
		return nil
	})
	return id, err
}

func (d *Deps) person(ctx context.Context, caller authz.Caller, id person.ID) (p Person, err error) {
	if err := somebody(id); err != nil {
		return Person{}, err
	}
	if err := d.DB.Sync(ctx); err != nil {
		return Person{}, err
	}
	now := d.Now()
	err = d.DB.View(ctx, func(r store.Reader) error {
		record, _, err := roster.Records.Get(r, id[:])
		if err != nil {
			return err
		}
		record.DropLapsed(now)
		p = Person{
			ID: id, OnRecord: record.Identity != person.Identity{}, Identity: record.Identity, Pool: record.Pool, CreatedAt: record.CreatedAt,
			Settings: record.Settings, Blocks: record.Blocks, Courier: !record.Courier.Since.IsZero(), Suspension: record.Suspension,
		}
		for _, purpose := range consent.Purposes {
			grant := record.Consents[purpose]
			p.Consents = append(p.Consents, d.consent(purpose, grant.Version, grant.At, time.Time{}))
		}
		if p.LastActive, err = stats.LastActive(r, id); err != nil || !caller.Roles.Allows(authz.Safety) || id == caller.ID {
			p.Suspension.Reason = ""
			return err
		}
		p.Hiding = record.Hiding
		p.Cases, err = safety.CasesOf(r, id, recentCases)
		return err
	})
	if err != nil {
		return Person{}, err
	}
	members, err := d.People.Present.Members(ctx, now, id)
	p.Present = len(members) > 0
	return p, err
}
