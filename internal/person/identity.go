package person

// Identity is a person as the app knows them. Equal subjects from two issuers
// are two people.
type Identity struct {
	// Issuer is the name that the configuration gives to the identity provider.
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Pool names a group of people who never meet those of another. The zero value
// is the pool of everyone who was not put in one.
type Pool string

// Compact is an Identity without pointers, for tables of millions of rows. It
// has room for a UUID and an issuer's name of ten characters.
type Compact struct {
	issuerLen, len uint8
	text           [46]byte
}

// Compact returns the identity's compact form, if it fits.
func (who Identity) Compact() (c Compact, fits bool) {
	if len(who.Issuer)+len(who.Subject) > len(c.text) {
		return c, false
	}
	c.issuerLen = uint8(copy(c.text[:], who.Issuer))
	c.len = c.issuerLen + uint8(copy(c.text[c.issuerLen:], who.Subject))
	return c, true
}

// Identity is the inverse of Identity.Compact.
func (c *Compact) Identity() Identity {
	text := string(c.text[:c.len])
	return Identity{Issuer: text[:c.issuerLen], Subject: text[c.issuerLen:]}
}
