package authz

import "nearby/internal/person"

// ActFor returns the person whom a backend acts for, with the id and pool that
// their own token would give, and no roles. The issuer may be empty, as for
// Identify. The pool is the value of the person's pool claim, if the issuer has one.
func (v *Verifier) ActFor(service Caller, subject, issuer string, pool person.Pool) (Caller, error) {
	// Staff roles must not widen the set of people whom a backend can act for.
	service.Roles &= Service
	if err := service.Require(Service); err != nil {
		return Caller{}, err
	}
	who, err := v.Identify(service, subject, issuer)
	if err != nil {
		return Caller{}, err
	}
	pool, err = v.byName[who.Issuer].statedPool(string(pool))
	if err != nil {
		return Caller{}, err
	}
	return Caller{
		ID: v.keys.PersonID(who), Identity: who, Pool: pool,
		Expires: service.Expires, Via: service.Identity, origin: service.origin,
	}, nil
}

// Identify returns the identity that a backend or a member of staff means by a
// subject. Staff may name any issuer, and a backend those that it Knows. An
// empty issuer means the first that the caller's own issuer acts for.
func (v *Verifier) Identify(by Caller, subject, issuer string) (person.Identity, error) {
	if !by.Delegated() {
		if err := by.Require(Service | staff); err != nil {
			return person.Identity{}, err
		}
	}
	if own := v.byName[by.holder().Issuer]; issuer == "" && own != nil {
		issuer = own.ActsFor[0]
	}
	is := v.byName[issuer]
	switch {
	case is == nil:
		return person.Identity{}, errUnknownIssuer
	case !by.Roles.Allows(staff) && !by.Knows(issuer):
		return person.Identity{}, errIssuerForbidden
	case !validText(subject, maxSubjectBytes):
		return person.Identity{}, errBadSubject
	}
	return person.Identity{Issuer: is.Name, Subject: subject}, nil
}
