package authz

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const sampleClaims = `{
	"https://a.example.com/roles": ["x", 7, true, null, ["nested"], {"k": "v"}],
	"https://a.example.com/meta": {"app.v2": {"band": "adult"}},
	"resource_access": {"my.client": {"roles": ["y"]}},
	"a": {"b": "inner", "c": "only"}, "a.b": "literal",
	"scope": "read write", "group": "not admin", "big": 12345678901234567890,
	"email": "ana@example.com", "email_verified": "false", "phone_number": "1", "phone_number_verified": "true"
}`

func decodeClaims(text string) (claims, error) {
	var c claims
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&c)
	return c, err
}

func TestClaimPaths(t *testing.T) {
	c := must(decodeClaims(sampleClaims))
	for path, want := range map[string][]string{
		"https://a.example.com/roles":            {"x", "7", "true"},
		"https://a.example.com/meta.app.v2.band": {"adult"},
		"resource_access.my.client.roles":        {"y"},
		"a.b":                                    {"literal"},
		"a.c":                                    {"only"},
		"scope":                                  {"read", "write"},
		"group":                                  {"not admin"},
		"big":                                    {"12345678901234567890"},
		"phone_number":                           {"1"},
	} {
		require.Equal(t, want, c.values(path), path)
	}
	for _, path := range []string{"", ".", "a", "a.", ".a", "a.c.d", "absent", "email"} {
		require.Empty(t, c.values(path), path)
	}
}

// everyPath lists each value under every path that spells it.
func everyPath(prefix string, c object, into map[string][]any) {
	for name, value := range c {
		into[prefix+name] = append(into[prefix+name], value)
		if inner, ok := value.(object); ok {
			everyPath(prefix+name+".", inner, into)
		}
	}
}

func FuzzClaimPaths(f *testing.F) {
	for _, path := range []string{"a.b", "a.c", "scope", "email", "resource_access.my.client.roles", "https://a.example.com/roles", "..", ""} {
		f.Add(sampleClaims, path)
	}
	f.Add(`{"":{"":{"":1}},"email":"e","email_verified":[]}`, "..")
	f.Fuzz(func(t *testing.T, payload, path string) {
		c, err := decodeClaims(payload)
		if err != nil || len(payload) > MaxTokenBytes {
			t.Skip()
		}
		paths := map[string][]any{}
		everyPath("", c, paths)
		got := c.at(path)
		if got != nil {
			require.Contains(t, paths[path], got, "a path gives only a value that it spells")
		} else {
			require.Empty(t, c.values(path))
		}
		shadowed := false
		for other, values := range paths {
			shadowed = shadowed || strings.HasPrefix(path, other+".") && (len(values) > 1 ||
				!slices.ContainsFunc(values, func(v any) bool {
					inner, _ := v.(object)
					below := map[string][]any{}
					everyPath(other+".", inner, below)
					return below[path] != nil
				}))
		}
		if len(paths[path]) == 1 && !shadowed {
			require.Equal(t, paths[path][0], got, "an unambiguous path finds its value")
		}
		for _, value := range c.values(path) {
			require.True(t, c.holds(path, value))
		}
	})
}
