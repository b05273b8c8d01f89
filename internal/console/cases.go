package console

import (
	"cmp"
	"fmt"
	"strconv"

	"nearby/internal/abuse"
	"nearby/internal/safety"
	"nearby/internal/staff"
)

type queuePage struct {
	safety.Queue
	staff.QueueFilter
}

func (c *Console) queuePage(v *visit) error {
	filter := staff.QueueFilter{Status: cmp.Or(safety.Status(v.field("status")), safety.Open), OldestFirst: v.field("order") == "oldest"}
	queue, err := c.Staff.Queue(v.ctx, v.Caller, filter, v.cursor())
	if err != nil {
		return err
	}
	return v.render("queue", "Cases", queuePage{queue, filter})
}

// caseNumber returns the case that the path, or else the form, names. It is zero if neither does.
func (v *visit) caseNumber() safety.CaseNumber {
	n, _ := strconv.ParseUint(cmp.Or(v.r.PathValue("case"), v.field("case")), 10, 64) // no case has a number that does not parse
	return safety.CaseNumber(n)
}

func casePath(n safety.CaseNumber) string { return fmt.Sprintf("%scases/%d", root, n) }

func (c *Console) casePage(v *visit) error {
	file, err := c.Staff.Case(v.ctx, v.Caller, v.caseNumber(), v.cursor())
	if err != nil {
		return err
	}
	v.self, v.section = casePath(file.Case.Number), "cases"
	return v.render("case", fmt.Sprintf("Case %d", file.Case.Number), file)
}

func (c *Console) decide(v *visit) error {
	decided, err := c.Staff.Decide(v.ctx, v.Caller, v.caseNumber(), safety.Status(v.field("status")), v.field("note"))
	return v.finish(err, c.casePage, casePath(decided.Number), string(decided.Status))
}

type signalsPage struct {
	safety.Events
	Kind  abuse.Kind
	Kinds []abuse.Kind
}

func (c *Console) signalsPage(v *visit) error {
	kind := abuse.Kind(v.field("kind"))
	events, err := c.Staff.Signals(v.ctx, v.Caller, kind, v.cursor())
	if err != nil {
		return err
	}
	return v.render("signals", "Signals", signalsPage{events, kind, abuse.Kinds})
}
