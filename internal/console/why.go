package console

import (
	"cmp"
	"fmt"

	"nearby/internal/people"
	"nearby/internal/roster"
	"nearby/internal/staff"
)

type whyPage struct {
	staff.Explanation
	Viewer, Target staff.Person
	Because        string
	// RangeWithheld says that no rule was found, but that range was not judged.
	RangeWithheld bool
}

// reasons puts each rule in words. The first letter is the person whom the rule
// is about, and the second the other.
var reasons = map[roster.Rule]string{
	roster.NoConsent:       "%[1]s has not consented to being among the people nearby.",
	roster.ConsentOutdated: "%[1]s agreed to an older notice, and must agree again.",
	roster.Suspended:       "%[1]s is suspended.",
	roster.Hidden:          "%[1]s has chosen to be hidden. Someone who is hidden neither sees nor is seen.",
	roster.Paused:          "%[1]s has paused. Someone who has paused neither sees nor is seen.",
	roster.OnShift:         "%[1]s is a courier on shift, and so is not among the people nearby.",
	roster.HiddenByStaff:   "%[1]s was quietly hidden by staff, and has not been told.",
	roster.Absent:          "%[1]s is not present: the server holds no position for them. They may be offline, somewhere the feature is switched off, or using a staff token, which cannot search or be found.",
	people.Blocked:         "%[1]s has blocked %[2]s. A block works both ways, and %[2]s is not told of it.",
	people.OtherPool:       "%[1]s and %[2]s are in different pools, which never meet.",
	people.OutOfRange:      "%[2]s is beyond the widest search that %[1]s can make.",
}

func (c *Console) whyPage(v *visit) error { return v.render("why", "Why can't A see B?", nil) }

func (c *Console) why(v *visit) error {
	page, err := c.explain(v)
	if err != nil {
		v.refuse(err)
		return c.whyPage(v)
	}
	return v.render("why", "Why can't A see B?", page)
}

func (c *Console) explain(v *visit) (page whyPage, err error) {
	if page.Viewer, err = c.find(v, "viewer"); err != nil {
		return page, err
	}
	if page.Target, err = c.find(v, "target"); err != nil {
		return page, err
	}
	page.Explanation, err = c.Staff.Explain(v.ctx, v.Caller, page.Viewer.ID, page.Target.ID)
	about, other := "A", "B"
	if page.Of == page.Target.ID {
		about, other = other, about
	}
	page.Because = fmt.Sprintf(cmp.Or(reasons[page.Rule], "The rule is about %[1]s."), about, other)
	page.RangeWithheld = page.Rule == roster.HiddenByStaff && page.Of == page.Viewer.ID
	return page, err
}
