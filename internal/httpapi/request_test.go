package httpapi

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/fault"
)

// FuzzDecode sends two bodies through one pooled decoder. The first must change
// nothing about the second, and no refusal may quote a number.
func FuzzDecode(f *testing.F) {
	seeds := []string{
		``, `{}`, `null`, `[]`, `{} {}`, `{}}`, `{"hidden":true}x`, `{"hidden":tr`, "\uFEFF {\"hidden\":true}\n", "{\"tags\":[\"\xff\"]}",
		`{"lat":52.52437,"lon":13.405,"speed":-1,"heading":null}`, `{"lat":"52.52437"}`, `{"lat":52.52437e999}`, `{"52.52437":1}`,
		`{"limit":52.52437}`, `{"paused_until":"52.52437"}`, `{"paused_until":52.52437}`, `{"paused_until":null,"card":{"a":[1]}}`,
		`{"tags":{"any":[52.52437]},"exclude":["a"]}`, `{"card":` + strings.Repeat("[", 200),
	}
	for i, seed := range seeds {
		f.Add([]byte(seed), []byte(seeds[(i+1)%len(seeds)]))
		f.Add([]byte(`{}`), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		checkDecode[api.AccountPatch](t, usualBody, first, second)
		checkDecode[api.NearbySearch](t, optionalBody, first, second)
		checkDecode[api.Position](t, phoneBody, first, second)
	})
}

func checkDecode[T any](t *testing.T, s shape, first, second []byte) {
	decode := func(b *body, text []byte) (v T, err error) {
		b.bytes.Reset()
		b.bytes.Write(text)
		err = b.decode(s, &v)
		return v, err
	}
	used := new(body)
	_, _ = decode(used, first)
	got, err := decode(used, second)
	want, wantErr := decode(new(body), second)
	require.Equal(t, wantErr, err)
	if err != nil {
		e := fault.From(err)
		assert.Contains(t, []fault.Kind{fault.Malformed, fault.Invalid}, e.Kind)
		assert.NotRegexp(t, `\d\.\d`, e.Message+e.Field)
		return
	}
	require.Equal(t, want, got)
	if text := bytes.TrimSpace(bytes.TrimPrefix(second, []byte("\uFEFF"))); len(text) > 0 {
		var plain T
		require.NoError(t, json.Unmarshal(text, &plain))
		require.Equal(t, plain, got)
	}
}
