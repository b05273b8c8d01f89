package authz

import (
	"slices"
	"strings"

	"nearby/internal/fault"
)

// Roles is a set of roles. The empty set is an ordinary person.
type Roles uint8

// The roles. Admin may also do what Privacy and Safety may, but not what
// Service may, since positions pass through a service.
const (
	Service Roles = 1 << iota
	Privacy
	Safety
	Admin

	staff = Privacy | Safety | Admin
)

// roleNames is in the order of the bits.
var roleNames = []string{"service", "privacy", "safety", "admin"}

// ParseRoles returns the set with the given names.
func ParseRoles(names ...string) (Roles, error) {
	var roles Roles
	for _, name := range names {
		i := slices.Index(roleNames, name)
		if i < 0 {
			return 0, fault.New(fault.Invalid, "unknown_role", "%q is not a role; the roles are %s", name, strings.Join(roleNames, ", "))
		}
		roles |= 1 << i
	}
	return roles, nil
}

// Names lists the roles in the set, without those that Admin implies.
func (r Roles) Names() []string {
	names := []string{}
	for i, name := range roleNames {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Allows reports whether the set may do what at least one of anyOf may.
func (r Roles) Allows(anyOf Roles) bool {
	if r&Admin != 0 {
		r |= staff
	}
	return r&anyOf != 0
}
