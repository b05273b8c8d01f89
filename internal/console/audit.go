package console

import (
	"errors"

	"nearby/internal/auditlog"
	"nearby/internal/person"
)

type auditPage struct {
	auditlog.Page
	auditlog.Filter
}

func (c *Console) auditPage(v *visit) (err error) {
	var page auditPage
	for name, id := range map[string]*person.ID{"person": &page.Person, "actor": &page.Actor} {
		if text := v.field(name); text != "" {
			err = errors.Join(err, id.UnmarshalText([]byte(text)))
		}
	}
	if err == nil {
		page.Page, err = c.Staff.AuditLog(v.ctx, v.Caller, page.Filter, v.cursor())
	}
	if err != nil {
		return err
	}
	return v.render("audit", "Audit log", page)
}

func (c *Console) verifyPage(v *visit) error { return v.render("verify", "Verify the audit log", nil) }

func (c *Console) verifyAudit(v *visit) error {
	v.patiently()
	verdict, err := c.Staff.VerifyAudit(v.ctx, v.Caller, v.field("checkpoint"))
	if err != nil {
		v.refuse(err)
		return c.verifyPage(v)
	}
	return v.render("verify", "Verify the audit log", verdict)
}
