package console

import (
	"nearby/internal/authz"
	"nearby/internal/staff"
)

func (c *Console) routes() []route {
	return []route{
		{"GET /sign-in", anyone, c.signInPage},
		{"POST /sign-in", anyone, c.signIn},
		{"POST /sign-out", anyone, c.signOut},

		{"GET /{$}", staff.Anyone, c.overview},
		{"GET /people", staff.Anyone, c.lookUpPage},
		{"POST /people", staff.Anyone, c.lookUp},
		{"GET /people/{id}", staff.Anyone, c.personPage},
		{"GET /audit", staff.Anyone, c.auditPage},
		{"GET /audit/verify", staff.Anyone, c.verifyPage},
		{"POST /audit/verify", staff.Anyone, c.verifyAudit},

		{"GET /cases", authz.Safety, c.queuePage},
		{"GET /cases/{case}", authz.Safety, c.casePage},
		{"POST /cases/{case}", authz.Safety, c.decide},
		{"GET /signals", authz.Safety, c.signalsPage},
		{"POST /people/{id}/restrict", authz.Safety, c.restrict},
		{"POST /people/{id}/lift", authz.Safety, c.lift},
		{"GET /why", authz.Safety, c.whyPage},
		{"POST /why", authz.Safety, c.why},

		{"GET /people/{id}/consents", authz.Privacy, c.consentsPage},
		{"GET /people/{id}/withdraw/{purpose}", authz.Privacy, c.withdrawPage},
		{"POST /people/{id}/withdraw/{purpose}", authz.Privacy, c.withdraw},
		{"POST /people/{id}/export", authz.Privacy, c.export},
		{"GET /people/{id}/erase", authz.Privacy, c.erasePage},
		{"POST /people/{id}/erase", authz.Privacy, c.erase},
		{"GET /notices", authz.Privacy, c.noticesPage},
		{"GET /notices/{purpose}/new", authz.Privacy, c.draftPage},
		{"POST /notices/{purpose}/new", authz.Privacy, c.publish},
		{"GET /ledger", authz.Privacy, c.ledgerPage},
		{"POST /ledger", authz.Privacy, c.exportLedger},

		{"GET /operations", authz.Admin, c.operationsPage},
		{"POST /operations", authz.Admin, c.compact},
	}
}

// link is an entry of the navigation. Its shortcut is g and then Key.
type link struct {
	Heading, Name, Path, Key string
	roles                    authz.Roles
	Current                  bool
}

var navigation = []link{
	{Name: "Overview", Key: "o", roles: staff.Anyone},
	{Name: "People", Path: "people", Key: "p", roles: staff.Anyone},
	{Heading: "Safety", Name: "Cases", Path: "cases", Key: "c", roles: authz.Safety},
	{Name: "Signals", Path: "signals", Key: "s", roles: authz.Safety},
	{Name: "Why can't A see B?", Path: "why", Key: "w", roles: authz.Safety},
	{Heading: "Privacy", Name: "Notices", Path: "notices", Key: "n", roles: authz.Privacy},
	{Name: "Ledger", Path: "ledger", Key: "l", roles: authz.Privacy},
	{Heading: "Oversight", Name: "Audit log", Path: "audit", Key: "a", roles: staff.Anyone},
	{Name: "Operations", Path: "operations", Key: "x", roles: authz.Admin},
}

// Demo reports whether this is the demo.
func (v *visit) Demo() bool { return v.console.site.Load().demo }

// Navigation returns the links that the caller may follow.
func (v *visit) Navigation() (links []link) {
	for _, l := range navigation {
		if l.Current = l.Path == v.section; v.Caller.Roles.Allows(l.roles) {
			links = append(links, l)
		}
	}
	if v.Demo() {
		links = append(links, link{Heading: "Demo", Name: "How the cloak works", Path: "demo/cloak", Key: "d", Current: v.section == "demo"})
	}
	return links
}
