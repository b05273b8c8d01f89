package console

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"nearby/internal/consent"
	"nearby/internal/fault"
	"nearby/internal/staff"
)

type consentsPage struct {
	Person staff.Person
	staff.Consents
	// Past says that a date was asked for.
	Past bool
}

func (c *Console) consentsPage(v *visit) (err error) {
	var page consentsPage
	if page.Person, err = c.open(v); err != nil {
		return err
	}
	_, asOf, err := staff.Span("date", v.field("date"))
	if page.Past = !asOf.IsZero(); page.Past {
		asOf = asOf.Add(-time.Nanosecond)
	} else if err != nil {
		v.refuse(err)
	}
	if page.Consents, err = c.Staff.Consents(v.ctx, v.Caller, page.Person.ID, asOf); err != nil {
		return err
	}
	slices.Reverse(page.History)
	return v.render("consents", "Consent of "+page.Person.ID.String(), page)
}

func (v *visit) purpose() (consent.Purpose, error) {
	return consent.ParsePurpose(v.r.PathValue("purpose"))
}

type withdrawPage struct {
	Person  staff.Person
	Purpose consent.Purpose
}

func (c *Console) withdrawPage(v *visit) (err error) {
	var page withdrawPage
	if page.Purpose, err = v.purpose(); err != nil {
		return err
	}
	if page.Person, err = c.open(v); err != nil {
		return err
	}
	return v.render("withdraw", "Withdraw a consent", page)
}

func (c *Console) withdraw(v *visit) error {
	id, err := v.person()
	if err == nil {
		err = c.Staff.Withdraw(v.ctx, v.Caller, id, consent.Purpose(v.r.PathValue("purpose")))
	}
	return v.finish(err, c.withdrawPage, personPath(id)+"/consents", "withdrawn")
}

func (c *Console) export(v *visit) error {
	id, err := v.person()
	if err != nil {
		return err
	}
	export, err := c.Staff.Export(v.ctx, v.Caller, id)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(export, "", "  ")
	if err == nil {
		_, _ = v.download("nearby-"+id.String()+".json", "application/json").Write(text) // the browser may have gone
	}
	return err
}

func (c *Console) erasePage(v *visit) error {
	found, err := c.open(v)
	if err != nil {
		return err
	}
	return v.render("erase", "Erase a person", found)
}

func (c *Console) erase(v *visit) error {
	id, err := v.person()
	if err == nil && !strings.EqualFold(v.field("confirmation"), "erase") {
		err = fault.Field("confirmation", "must be the word erase; nothing was erased")
	}
	if err == nil {
		err = c.Staff.Erase(v.ctx, v.Caller, id)
	}
	return v.finish(err, c.erasePage, personPath(id)+"/consents", "erased")
}
