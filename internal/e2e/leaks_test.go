package e2e

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/geo"
	"nearby/internal/privacy"
	"nearby/internal/testkit/apptest"
)

// tracesOf returns the forms in which a point could be written: as text to ten
// metres, as a geohash, or in binary.
func tracesOf(points ...geo.Point) (traces [][]byte) {
	for _, p := range points {
		words := []uint64{p.Hash().Bits()}
		for _, d := range []geo.Degrees{p.Lat(), p.Lon()} {
			text := strconv.FormatFloat(float64(d), 'f', 9, 64)
			traces, words = append(traces, []byte(text[:len(text)-5])), append(words, math.Float64bits(float64(d)))
		}
		for _, w := range words {
			traces = append(traces, binary.BigEndian.AppendUint64(nil, w)[:6], binary.LittleEndian.AppendUint64(nil, w)[2:])
		}
		traces = append(traces, []byte(p.Hash().Text(7)))
	}
	return traces
}

func found(data []byte, traces [][]byte) (hits []string) {
	for _, trace := range traces {
		if bytes.Contains(data, trace) {
			hits = append(hits, string(trace))
		}
	}
	return hits
}

func folderBytes(t *testing.T, dir string) (all []byte) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			all = append(all, data...)
		}
		return err
	}))
	return all
}

func TestNoRouteLeavesAPositionOrAnErasedPersonBehind(t *testing.T) {
	hooks, withHooks := newHookEndpoint(t)
	s := apptest.Start(t, withHooks)
	sc := newScene(t, s)
	me, courier := sc.callers["person"], sc.callers["courier"]
	personal := tracesOf(home, office, cloakOf(t, s, me, home, 0).Point(), cloakOf(t, s, me, office, 0).Point())
	exact := tracesOf(kerb)
	all := slices.Concat(personal, exact, tracesOf(s.Nodes[0].Cloak.Courier(mustID(t, courier.ID), privacy.FixAt(kerb), 0).Point()))
	names := [][]byte{[]byte(markedSubject), []byte(markedCard), []byte(markedTag)}

	for _, r := range samples {
		if r.route == "DELETE /v1/me" {
			assert.Len(t, found(folderBytes(t, s.Config.DataDir), names), len(names), "the search of the folder works")
		}
		switch body := sc.send(r.may[0], r).OK().Body; r.route {
		case "GET /v1/me/export":
			assert.NotEmpty(t, found(body, personal), "a person's own export has their position")
		case "POST /v1/couriers/dispatch", "GET /v1/shares/{id}", "GET /v1/shares/{id}/events":
			assert.NotEmpty(t, found(body, exact), r.route)
			assert.Empty(t, found(body, personal), r.route)
		default:
			assert.NotContains(t, string(body), "fixed_at", "%s tells when someone moved", r.route)
			assert.Empty(t, found(body, all), r.route)
		}
		for _, bad := range []string{`{"lat":52.5198765,"lon":"13.4056789"}`, `{"lat":52.5198765,"52.5198765":1`, `{"52.5198765":1}`} {
			if r.body != nil {
				r.body = bad
				assert.Empty(t, found(sc.send(r.may[0], r).Body, all), "%s quoted a bad body", r.route)
			}
		}
		seen := slices.Concat(sc.other.Do("POST /v1/nearby", nil).Body, sc.other.Do("GET /v1/me/export", nil).Body)
		assert.Empty(t, found(seen, append(names[:1:1], all...)), "a neighbour, after %s", r.route)
		assert.Empty(t, found(folderBytes(t, s.Config.DataDir), all), "the data folder, after %s", r.route)
		s.RunJobs()
	}

	assert.Empty(t, found(folderBytes(t, s.Config.DataDir), names), "after erasure and compaction")
	assert.Contains(t, s.Log(), "PUT /v1/me/position")
	log := []byte(s.Log())
	assert.Empty(t, found(log, slices.Concat(all, names)))
	_, events := hooks.take()
	assert.NotEmpty(t, events)
	assert.Empty(t, found([]byte(strings.Join(events, "\n")), slices.Concat(all, names)))
}
