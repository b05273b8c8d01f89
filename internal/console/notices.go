package console

import (
	"errors"
	"net/http"
	"time"

	"nearby/internal/consent"
	"nearby/internal/staff"
)

// purposeNotices is the notices of one purpose, newest first.
type purposeNotices struct {
	Purpose consent.Purpose
	Notices []staff.Uptake
}

func (c *Console) notices(v *visit) (map[consent.Purpose][]staff.Uptake, error) {
	all, err := c.Staff.Notices(v.ctx, v.Caller)
	byPurpose := map[consent.Purpose][]staff.Uptake{}
	for _, n := range all {
		byPurpose[n.Purpose] = append(byPurpose[n.Purpose], n)
	}
	return byPurpose, err
}

func (c *Console) noticesPage(v *visit) error {
	all, err := c.notices(v)
	if err != nil {
		return err
	}
	var page []purposeNotices
	for _, p := range consent.Purposes {
		page = append(page, purposeNotices{p, all[p]})
	}
	return v.render("notices", "Notices", page)
}

type draftPage struct {
	Current staff.Uptake
	Draft   consent.Notice
	// Consented is how many people's consent counts now.
	Consented int64
	Preview   bool
}

func (v *visit) draft() consent.Notice {
	return consent.Notice{
		Purpose: consent.Purpose(v.r.PathValue("purpose")), Version: v.field("version"),
		Text: v.field("text"), Reconsent: v.field("reconsent") != "",
	}
}

func (c *Console) draftPage(v *visit) error {
	purpose, purposeErr := v.purpose()
	all, err := c.notices(v)
	if err := errors.Join(purposeErr, err); err != nil {
		return err
	}
	page := draftPage{Current: all[purpose][0], Draft: v.draft(), Preview: v.field("step") == "preview"}
	if v.r.Method != http.MethodPost {
		page.Draft, page.Preview = consent.Notice{Purpose: purpose, Text: page.Current.Text}, false
	}
	for _, n := range all[purpose] {
		if n.InForce {
			page.Consented += n.People
		}
	}
	return v.render("draft", "New notice", page)
}

// publish takes a draft from the form to its preview and back, until it is confirmed.
func (c *Console) publish(v *visit) error {
	if v.field("step") != "publish" {
		return c.draftPage(v)
	}
	_, err := c.Staff.Publish(v.ctx, v.Caller, v.draft())
	return v.finish(err, c.draftPage, root+"notices", "published")
}

func (c *Console) ledgerPage(v *visit) error {
	return v.render("ledger", "Ledger", consent.Purposes)
}

func (c *Console) exportLedger(v *visit) error {
	from, _, fromErr := staff.Span("from", v.field("from"))
	_, to, err := staff.Span("to", v.field("to"))
	var write staff.Download
	if err = errors.Join(fromErr, err); err == nil {
		write, err = c.Staff.ExportLedger(v.ctx, v.Caller, staff.LedgerFilter{From: from, Before: to, Purpose: consent.Purpose(v.field("purpose"))})
	}
	if err != nil {
		v.refuse(err)
		return c.ledgerPage(v)
	}
	if err := write(v.download("nearby-ledger-"+v.Now.UTC().Format(time.DateOnly)+".csv", "text/csv; charset=utf-8")); err != nil {
		v.refuse(err)
		panic(http.ErrAbortHandler) // so that the browser does not take part of the file for all of it
	}
	return nil
}
