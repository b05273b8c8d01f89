package authz

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxSubjectBytes = 255
	maxPoolBytes    = 128
	textRule        = "1 to %d bytes of UTF-8 with no control characters"

	// lastSecond ends the year 9999. A later time is most likely in milliseconds.
	lastSecond = 253402300799
)

// claims is a token's payload, with numbers kept as json.Number.
type claims map[string]any

// at returns the value at a path, or nil. Dots separate levels, but names may
// hold dots too, so at each level the longest name that is present wins.
func (c claims) at(path string) any {
	for end := len(path); end >= 0; end = strings.LastIndexByte(path[:end], '.') {
		value, ok := c[path[:end]]
		if !ok {
			continue
		}
		if end == len(path) {
			return value
		}
		inner, _ := value.(map[string]any)
		return claims(inner).at(path[end+1:])
	}
	return nil
}

// values returns the text of the scalar, or of the array's scalars, at a path.
func (c claims) values(path string) []string {
	// Anyone can type in someone else's address or number.
	if path == "email" || path == "phone_number" {
		if verified, ok := c[path+"_verified"]; ok && verified != true && verified != "true" {
			return nil
		}
	}
	value := c.at(path)
	// Only scopes are split: a group called "not admin" must not match "admin".
	if scopes, ok := value.(string); ok && (path == "scope" || path == "scp") {
		return strings.Split(scopes, " ")
	}
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	var texts []string
	for _, item := range items {
		switch item := item.(type) {
		case string:
			texts = append(texts, item)
		case bool:
			texts = append(texts, strconv.FormatBool(item))
		case json.Number:
			texts = append(texts, item.String())
		}
	}
	return texts
}

func (c claims) holds(path string, anyOf ...string) bool {
	return slices.ContainsFunc(c.values(path), func(v string) bool { return slices.Contains(anyOf, v) })
}

// period returns the Unix seconds at which the token starts and stops working.
func (c claims) period() (period, error) {
	if c["exp"] == nil {
		return period{}, errNoExpiry
	}
	expires, okExp := c.seconds("exp")
	notBefore, okNbf := c.seconds("nbf")
	issued, okIat := c.seconds("iat")
	if !okExp || !okNbf || !okIat {
		return period{}, errBadTime
	}
	return period{from: max(notBefore, issued) - startLeewaySeconds, until: expires}, nil
}

// seconds reads a time claim. An absent one is zero.
func (c claims) seconds(name string) (int64, bool) {
	if c[name] == nil {
		return 0, true
	}
	number, _ := c[name].(json.Number)
	seconds, err := number.Float64()
	return int64(seconds), err == nil && seconds >= 0 && seconds <= lastSecond
}

var profileClaims = []string{
	"name", "given_name", "middle_name", "family_name", "nickname", "preferred_username",
	"profile", "picture", "website", "gender", "birthdate", "zoneinfo", "locale", "address",
}

// userWritable reports whether providers commonly let people set the claim at
// a path for themselves.
func userWritable(path string) bool {
	first, _, _ := strings.Cut(path, ".")
	return slices.Contains(profileClaims, first) || strings.HasPrefix(path, "custom:") ||
		strings.Contains(path, "user_metadata") || strings.Contains(path, "unsafe_metadata")
}

// validText checks textRule.
func validText(s string, maxBytes int) bool {
	return s != "" && len(s) <= maxBytes && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}
