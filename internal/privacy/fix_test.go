package privacy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/geo"
	"nearby/internal/person"
)

func reading(lat, lon geo.Degrees) Reading { return Reading{Lat: &lat, Lon: &lon} }

func (r Reading) with(accuracy geo.Meters, datum geo.Datum) Reading {
	r.Accuracy, r.Datum = accuracy, datum
	return r
}

func TestFixesFromPhones(t *testing.T) {
	nan := geo.Degrees(math.NaN())
	for name, c := range map[string]struct {
		reading Reading
		refused string
	}{
		"unknown accuracy":      {reading(1, 2), ""},
		"approximate mode":      {reading(1, 2).with(20_000, ""), ""},
		"on the equator":        {reading(0, 32.5), ""},
		"on the prime meridian": {reading(51.4, 0), ""},
		"the largest":           {reading(90, 180), ""},
		"invalid on iOS":        {reading(1, 2).with(-1, ""), "accuracy_m"},
		"both zero":             {reading(0, 0), "lat"},
		"next to zero":          {reading(math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat64).with(0, geo.BD09), "lat"},
		"no lat":                {Reading{Lon: new(geo.Degrees(3))}, "lat"},
		"no lon":                {Reading{Lat: new(geo.Degrees(3))}, "lon"},
		"not finite":            {reading(3, nan), "lon"},
		"out of range":          {reading(3, 180.1), "lon"},
		"unknown datum":         {reading(1, 2).with(0, "mars"), "datum"},
	} {
		_, err := NewFix(c.reading)
		if c.refused == "" {
			require.NoError(t, err, name)
			continue
		}
		require.Error(t, err, name)
		require.Equal(t, c.refused, fault.From(err).Field, name)
	}
	_, err := NewFix(reading(116.4, 39.9))
	require.ErrorContains(t, err, "swapped")
	require.NotContains(t, err.Error(), "116")
}

func TestFixIsConvertedToWGS84(t *testing.T) {
	f, err := NewFix(reading(39.9087, 116.3975).with(0, geo.GCJ02))
	require.NoError(t, err)
	require.InDelta(t, 555, float64(geo.Distance(f.Reveal(), geo.Wrap(39.9087, 116.3975))), 10)
}

func TestPositionsDoNotPrint(t *testing.T) {
	f := FixAt(geo.Wrap(12.3456, 65.4321))
	at := testCloak(t).Person(testID(1), f, Standard)
	var out bytes.Buffer
	for _, v := range []any{f, &f, at, &at, []Fix{f}, struct{ At Cloaked }{at}, map[string]Fix{"": f}} {
		fmt.Fprintf(&out, "%v %+v %#v %s %d %x %f\n", v, v, v, v, v, v, v)
		require.NoError(t, json.NewEncoder(&out).Encode(v))
		noTime := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return a
		}}
		slog.New(slog.NewJSONHandler(&out, noTime)).Info("seen", "at", v)
		slog.New(slog.NewTextHandler(&out, noTime)).Info("seen", "at", v)
	}
	require.Contains(t, out.String(), placeholder)
	require.NotRegexp(t, `\d\d`, out.String())
}

func TestSealedFixOpensOnlyAsItWasSealed(t *testing.T) {
	keys, owner := testKeys(t, "k"), []byte("owner")
	sealer := keys.Sealer("fix")
	f := Fix{point: geo.Wrap(-33.9, 151.2), accuracy: 12, mocked: true}
	sealed := sealer.SealFix(f, []byte("rest"), owner)
	require.NotEqual(t, sealed, sealer.SealFix(f, []byte("rest"), owner), "equal fixes must not look equal")

	got, rest, err := sealer.OpenFix(sealed, owner)
	require.NoError(t, err)
	require.Equal(t, f, got)
	require.Equal(t, "rest", string(rest))

	refused := func(s *Sealer, sealed, owner []byte) {
		_, _, err := s.OpenFix(sealed, owner)
		require.ErrorIs(t, err, ErrSeal)
	}
	refused(sealer, sealed, []byte("other"))
	refused(keys.Sealer("cursor"), sealed, owner)
	refused(testKeys(t, "x").Sealer("fix"), sealed, owner)
	refused(sealer, sealer.Seal(nil, []byte("short"), owner), owner)
	for i := range sealed {
		altered := bytes.Clone(sealed)
		altered[i] ^= 1
		refused(sealer, altered, owner)
		refused(sealer, sealed[:i], owner)
	}
}

func TestIDsDependOnIssuerSubjectAndSecret(t *testing.T) {
	_, err := NewKeys("short")
	require.Error(t, err)

	keys, who := testKeys(t, "k"), person.Identity{Issuer: "a", Subject: "bc"}
	id := keys.PersonID(who)
	require.Equal(t, id, testKeys(t, "k").PersonID(who))
	require.NotContains(t, []person.ID{
		keys.PersonID(person.Identity{Issuer: "ab", Subject: "c"}),
		keys.PersonID(person.Identity{Issuer: "b", Subject: "bc"}),
		testKeys(t, "x").PersonID(who),
		keys.CourierID(id),
	}, id)
}

func TestWhatWasSealedOpensInEveryProcessAndAfterAChangeOfKey(t *testing.T) {
	keys := testKeys(t, "k")
	here, there := keys.Sealer("use"), keys.Sealer("use")
	here.sealsPerKey = 1
	var all [][]byte
	salts := map[salt]bool{}
	for i := range 3 * len(here.known) {
		all = append(all, here.Seal(nil, fmt.Append(nil, i), nil))
		salts[salt(all[i])] = true
	}
	require.Len(t, salts, len(all))
	for _, sealer := range []*Sealer{here, there, there} {
		for i, sealed := range all {
			plain, err := sealer.Open(nil, sealed, nil)
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(i), string(plain))
		}
	}
}
