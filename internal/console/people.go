package console

import (
	"context"
	"strconv"
	"time"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/safety"
	"nearby/internal/staff"
)

func personPath(id person.ID) string { return root + "people/" + id.String() }

// Issuers returns the names to choose from, if there is a choice.
func (v *visit) Issuers() []string {
	if names := v.console.Verifier.Issuers(); len(names) > 1 {
		return names
	}
	return nil
}

func (c *Console) lookUpPage(v *visit) error { return v.render("lookup", "People", nil) }

// find looks up the subject or id in a field. It is not trimmed: a subject may end in a space.
func (c *Console) find(v *visit, field string) (staff.Person, error) {
	found, err := c.Staff.LookUp(v.ctx, v.Caller, v.Form.Get(field), v.field("issuer"))
	if err != nil && fault.From(err).Code == "invalid_subject" {
		refusal := *fault.From(err)
		refusal.Field, err = field, &refusal
	}
	return found, err
}

func (c *Console) lookUp(v *visit) error {
	found, err := c.find(v, "who")
	if err == nil && !found.OnRecord {
		return v.render("lookup", "People", found)
	}
	return v.finish(err, c.lookUpPage, personPath(found.ID), "")
}

// open returns the person whom the path names.
func (c *Console) open(v *visit) (staff.Person, error) {
	id, err := v.person()
	if err != nil {
		return staff.Person{}, err
	}
	return c.Staff.Person(v.ctx, v.Caller, id)
}

// personPage has the shape of a staff.CaseFile, with no case, so that the two share templates.
func (c *Console) personPage(v *visit) (err error) {
	var page staff.CaseFile
	if page.Person, err = c.open(v); err != nil {
		return err
	}
	if v.Safety() && page.Person.ID != v.Caller.ID {
		if page.Events, err = c.Staff.Timeline(v.ctx, v.Caller, page.Person.ID, v.cursor()); err != nil {
			return err
		}
	}
	v.self = personPath(page.Person.ID)
	// The title goes into the browser's history, so it never holds a subject.
	return v.render("person", "Person "+page.Person.ID.String(), page)
}

// measure is a suspension or a hiding, with the notice of each step.
type measure struct {
	impose          func(*staff.Service, context.Context, authz.Caller, person.ID, staff.Measure) error
	lift            func(*staff.Service, context.Context, authz.Caller, person.ID) error
	imposed, lifted safety.EventType
}

var measures = map[string]measure{
	"suspension": {(*staff.Service).Suspend, (*staff.Service).Unsuspend, safety.Suspended, safety.Unsuspended},
	"hiding":     {(*staff.Service).Hide, (*staff.Service).Unhide, safety.Hidden, safety.Unhidden},
}

func (c *Console) restrict(v *visit) error {
	return c.withMeasure(v, func(id person.ID, m measure) (safety.EventType, error) {
		until, err := v.expiry()
		if err != nil {
			return "", err
		}
		return m.imposed, m.impose(c.Staff, v.ctx, v.Caller, id, staff.Measure{Reason: v.field("reason"), Until: until})
	})
}

func (c *Console) lift(v *visit) error {
	return c.withMeasure(v, func(id person.ID, m measure) (safety.EventType, error) {
		return m.lifted, m.lift(c.Staff, v.ctx, v.Caller, id)
	})
}

// withMeasure acts on the measure that the form names, then goes back to the
// case or the person on whose page the form was.
func (c *Console) withMeasure(v *visit, act func(person.ID, measure) (safety.EventType, error)) error {
	id, err := v.person()
	if err != nil {
		return err
	}
	var done safety.EventType
	if m, known := measures[v.field("measure")]; known {
		done, err = act(id, m)
	} else {
		err = fault.Field("measure", "must be a suspension or a hiding")
	}
	if n := v.caseNumber(); n != 0 {
		return v.finish(err, c.casePage, casePath(n), string(done))
	}
	return v.finish(err, c.personPage, personPath(id), string(done))
}

// expiry returns when the form says a measure ends, which is zero for never.
func (v *visit) expiry() (time.Time, error) {
	switch lasts := v.field("lasts"); lasts {
	case "lifted":
		return time.Time{}, nil
	case "date":
		day, _, err := staff.Span("until", v.field("until"))
		if err == nil && !day.After(v.Now) {
			err = fault.Field("until", "must be a date after today")
		}
		return day, err
	default:
		days, err := strconv.ParseUint(lasts, 10, 16)
		if err != nil {
			return time.Time{}, fault.Field("lasts", "must be one of the choices")
		}
		return v.Now.UTC().AddDate(0, 0, int(days)), nil
	}
}
