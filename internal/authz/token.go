package authz

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"nearby/internal/fault"
	"nearby/internal/person"
)

// MaxTokenBytes is the length of the longest token that is accepted.
const MaxTokenBytes = 16 << 10

const (
	// maxContainers bounds the stack that decoding an unverified token can take.
	maxContainers = 512
	// startLeewaySeconds allows for an issuer whose clock is ahead. Expiry has none.
	startLeewaySeconds = 60
)

// parser leaves the claims to check, because the library has one leeway for
// both ends of a token's life, and reads an audience only from aud.
var parser = jwt.NewParser(jwt.WithoutClaimsValidation(), jwt.WithJSONNumber(), jwt.WithStrictDecoding())

// period is when a token works, in Unix seconds. It excludes until.
type period struct{ from, until int64 }

func (p period) check(now time.Time) error {
	switch second := now.Unix(); {
	case second >= p.until:
		return errExpired
	case second < p.from:
		return errNotYetValid
	}
	return nil
}

// verified is what a token says, packed for the cache.
type verified struct {
	key *signingKey
	// text is the subject and then the pool, in one allocation.
	text         string
	period       period
	id           person.ID
	subjectBytes uint8
	roles        Roles
	lacksPool    bool
	// reused belongs to the cache, and is here to fill the padding.
	reused bool
}

func (t *verified) caller() Caller {
	return Caller{
		ID:        t.id,
		Identity:  person.Identity{Issuer: t.key.issuer.Name, Subject: t.text[:t.subjectBytes]},
		Pool:      person.Pool(t.text[t.subjectBytes:]),
		Roles:     t.roles,
		Expires:   time.Unix(t.period.until, 0),
		lacksPool: t.lacksPool,
		origin:    t.key.issuer,
	}
}

// check makes every check of a token that does not depend on the time.
func (v *Verifier) check(ctx context.Context, token string) (verified, error) {
	c, key, err := v.checkSignature(ctx, token)
	if err != nil {
		return verified{}, err
	}
	is := key.issuer
	subject, _ := c["sub"].(string)
	if !validText(subject, maxSubjectBytes) {
		return verified{}, errTokenSubject
	}
	if err := is.admit(c); err != nil {
		return verified{}, err
	}
	life, err := c.period()
	if err != nil {
		return verified{}, err
	}
	pool, ok := is.claimedPool(c)
	return verified{
		key: key, text: subject + string(pool), subjectBytes: uint8(len(subject)), period: life,
		id:    v.keys.PersonID(person.Identity{Issuer: is.Name, Subject: subject}),
		roles: is.roles(c), lacksPool: !ok,
	}, nil
}

func (v *Verifier) checkSignature(ctx context.Context, token string) (claims, *signingKey, error) {
	if containers(token) > maxContainers {
		return nil, nil, errTooLarge
	}
	var key *signingKey
	c := jwt.MapClaims{}
	_, err := parser.ParseWithClaims(token, c, func(t *jwt.Token) (_ any, err error) {
		// RFC 7515 requires refusing extensions that are not understood.
		if _, ok := t.Header["crit"]; ok {
			return nil, errMalformed
		}
		iss, _ := c["iss"].(string)
		is := v.byClaim[iss]
		if is == nil {
			return nil, errIssuer
		}
		kid, _ := t.Header["kid"].(string)
		if key, err = is.key(ctx, kid, t.Method.Alg()); err != nil {
			return nil, err
		}
		return key.material, nil
	})
	if refused, ok := errors.AsType[*fault.Error](err); ok {
		return nil, nil, refused
	}
	// The library's own errors can quote parts of the token, so none is passed on.
	switch {
	case err == nil:
		return claims(c), key, nil
	case errors.Is(err, jwt.ErrTokenSignatureInvalid):
		// Some issuers rotate a key without changing its kid.
		if set := key.issuer.published; set != nil {
			set.hurry()
		}
		return nil, nil, errSignature
	case errors.Is(err, jwt.ErrTokenUnverifiable):
		return nil, nil, errAlgorithm
	}
	return nil, nil, errMalformed
}

// containers returns an upper bound on the objects and arrays in a token's
// header and payload.
func containers(token string) int {
	header, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	n := 0
	for _, segment := range []string{header, payload} {
		text, _ := parser.DecodeSegment(segment) // The parser refuses what does not decode.
		n += bytes.Count(text, []byte("{")) + bytes.Count(text, []byte("["))
	}
	return n
}
