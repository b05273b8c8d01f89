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
