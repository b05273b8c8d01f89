// Package authz turns a bearer token into a Caller: who is asking, for whom,
// in which pool and with which roles.
package authz

import (
	"slices"
	"strings"
	"time"

	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/ratelimit"
)

// Caller is whoever makes a request. The zero value is nobody, and fails every
// check.
type Caller struct {
	ID    person.ID
	Roles Roles
	// lacksPool is set when the issuer sorts people into pools and the token
	// does not say which.
	lacksPool bool

	Identity person.Identity
	Pool     person.Pool
	// Expires is the first instant at which the token no longer works.
	Expires time.Time
	// Via is the backend's own identity when it acts for this person.
	Via person.Identity

	// origin issued the token. It is nil in a Caller that no Verifier made.
	origin *issuer
}

// Delegated reports whether a backend is acting for the person.
func (c Caller) Delegated() bool { return c.Via.Subject != "" }

// Require refuses a caller who has none of the given roles.
func (c Caller) Require(anyOf Roles) error {
	if c.Roles.Allows(anyOf) {
		return nil
	}
	if anyOf&staff != 0 {
		anyOf |= Admin
	}
	return fault.New(fault.Forbidden, "missing_role", "this needs a token with the role %s", strings.Join(anyOf.Names(), " or "))
}

// RequirePerson refuses a caller who cannot take part as a person.
func (c Caller) RequirePerson() error {
	switch {
	case c.ID.IsZero():
		return errNoToken
	case c.Roles&Service != 0:
		return errSubjectRequired
	case c.lacksPool:
		return errPoolRequired
	}
	return nil
}

var errStaffToken = fault.New(fault.Forbidden, "staff_token", "staff can look people up by name, so a token with a staff role cannot see who is near; use one with no role")

// RequireNeighbour is RequirePerson for being among people and looking at them,
// with which staff could work out where a named person is shown.
func (c Caller) RequireNeighbour() error {
	if c.Roles != 0 && c.Roles&Service == 0 {
		return errStaffToken
	}
	return c.RequirePerson()
}

// Allowance returns the allowance that pays for a request that any token may make.
func (c Caller) Allowance() ratelimit.Kind {
	if c.Roles != 0 {
		return ratelimit.Backend
	}
	return ratelimit.Request
}

// Actor names the holder of the token for an audit log, as issuer:subject. For
// a delegated caller that is the backend, not the person.
func (c Caller) Actor() string {
	who := c.holder()
	return who.Issuer + ":" + who.Subject
}

// Knows reports whether the caller is a backend, acting for itself or for a
// person, that may see the subjects of the named issuer.
func (c Caller) Knows(issuer string) bool {
	switch {
	case c.Roles&Service == 0 && !c.Delegated():
		return false
	case c.origin == nil:
		return issuer == c.holder().Issuer
	}
	return slices.Contains(c.origin.ActsFor, issuer)
}

func (c Caller) holder() person.Identity {
	if c.Delegated() {
		return c.Via
	}
	return c.Identity
}
