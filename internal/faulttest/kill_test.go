//go:build unix

package faulttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
)

// standing is what the server must remember of one person.
type standing struct {
	granted, hidden bool
	tag             string
	blocks          int
}

// writer changes one person at random. After a kill, the server must hold what
// it acknowledged, with or without the one write that it had not answered.
type writer struct {
	token           string
	random          *rand.Rand
	saved, inFlight standing
	writes          int
}

func (w *writer) step(s *site) answer {
	next, call, body := w.saved, "PATCH /v1/me", ""
	switch n := w.random.IntN(20); {
	case n == 0:
		next, call = standing{}, "DELETE /v1/me"
	case n < 6 && next.granted:
		next.granted, call = false, "DELETE /v1/me/consents/nearby"
	case n < 6:
		next.granted, call, body = true, "PUT /v1/me/consents/nearby", agree
	case n < 12:
		next.blocks++
		call = fmt.Sprintf("PUT /v1/me/blocks/A%015d", next.blocks)
	default:
		next.hidden, next.tag = !next.hidden, strconv.Itoa(w.writes)
		body = fmt.Sprintf(`{"hidden":%t,"tags":[%q]}`, next.hidden, next.tag)
	}
	w.inFlight = next
	a := s.send(w.token, call, body)
	if a.ok() {
		w.saved = next
		w.writes++
	}
	return a
}

func (w *writer) check(s *site) {
	me := s.me(w.token)
	held := standing{me.Consents["nearby"].Granted, me.Hidden, strings.Join(me.Tags, ""), len(fetch[api.BlockList](s, w.token, "GET /v1/me/blocks").Blocks)}
	require.Contains(s, []standing{w.saved, w.inFlight}, held)
	w.saved, w.inFlight = held, held
}

// importer sends places in batches, and as all-or-nothing imports.
type importer struct {
	// saved counts the places of batches that were acknowledged, and imports the imports begun.
	saved, imports int
	// whole has each import's collection since the last kill, and whether its commit was acknowledged.
	whole map[string]bool
}

const (
	batchSize     = 100
	importBatches = 12 // more than one commit moves
)

func places(first int) string {
	list := make([]string, batchSize)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":"%d","lat":52.5,"lon":13.4}`, first+i)
	}
	return `{"places":[` + strings.Join(list, ",") + "]}"
}

func (m *importer) step(s *site) answer {
	a := s.send(admin, "POST /v1/places/batches/batch", places(m.saved))
	if !a.ok() {
		return a
	}
	m.saved += batchSize
	m.imports++
	name := fmt.Sprint("whole-", m.imports)
	m.whole[name] = false
	var begun api.PlaceImport
	if a = s.send(admin, "POST /v1/imports", `{"collection":"`+name+`"}`); a.ok() {
		assert.NoError(s, json.Unmarshal([]byte(a.body), &begun))
	}
	for i := 0; i < importBatches && a.ok(); i++ {
		a = s.send(admin, "POST /v1/imports/"+begun.ID+"/batch", places(i*batchSize))
	}
	if a.ok() {
		a = s.send(admin, "POST /v1/imports/"+begun.ID+"/commit", "")
		m.whole[name] = a.ok()
	}
	return a
}

func (m *importer) check(s *site) {
	count := func(name string) int {
		var collection struct{ Count int }
		a := s.send(admin, "GET /v1/places/"+name, "")
		require.NoError(s, json.Unmarshal([]byte(a.body), &collection))
		return collection.Count
	}
	held := count("batches")
	require.Contains(s, []int{m.saved, m.saved + batchSize}, held)
	m.saved = held
	for name, committed := range m.whole {
		if held := count(name); committed || held > 0 {
			require.Equal(s, importBatches*batchSize, held, "an import is whole as soon as the server is back")
			s.must(admin, "DELETE /v1/places/"+name, "")
		}
	}
	clear(m.whole)
}

func killCount(t *testing.T) int {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("NEARBY_KILLS"), "8"))
	require.NoError(t, err)
	return kills
}

// TestKills sends SIGKILL to a server that is writing, importing and compacting.
func TestKills(t *testing.T) {
	kills := killCount(t)
	s := newSite(t, unlimited).start()
	imports, moments := &importer{whole: map[string]bool{}}, rand.New(rand.NewPCG(8, 8))
	steps := []func(*site) answer{imports.step, func(s *site) answer { return s.send(admin, "POST /v1/admin/compact", "") }}
	writers := make([]*writer, 8)
	for i := range writers {
		writers[i] = &writer{token: token(fmt.Sprint("person-", i), 0), random: rand.New(rand.NewPCG(1, uint64(i)))}
		steps = append(steps, writers[i].step)
	}

	compacting, writes := 0, 0
	for range kills {
		var working sync.WaitGroup
		for _, step := range steps {
			working.Go(func() {
				a := step(s)
				for a.ok() {
					a = step(s)
				}
				assert.Zero(t, a.status, "only the kill may stop a writer: %s", a.body)
			})
		}
		// The wait is the random moment itself.
		time.Sleep(time.Duration(moments.Int64N(int64(250 * time.Millisecond))))
		s.kill()
		working.Wait()
		if _, err := os.Stat(s.store() + ".tmp"); err == nil {
			compacting++
		}
		s.start()
		imports.check(s)
		for _, w := range writers {
			w.check(s)
		}
	}
	for _, w := range writers {
		writes += w.writes
	}
	require.Positive(t, writes)
	t.Logf("%d kills, %d of them in a compaction; %d acknowledged writes by people, %d places in batches, %d imports begun",
		kills, compacting, writes, imports.saved, imports.imports)
}

func TestKillsDuringRestore(t *testing.T) {
	s, file := newSite(t, unlimited).start(), filepath.Join(t.TempDir(), "nearby.backup")
	leaver, moments := s.join("leaver"), rand.New(rand.NewPCG(9, 9))
	s.must(admin, "POST /v1/places/saved/batch", places(0))
	out, err := s.run("backup", file)
	require.NoError(t, err, out)
	s.must(leaver, "DELETE /v1/me/consents/nearby", "")
	s.stop()
	began := time.Now()
	out, err = s.run("restore", file)
	require.NoError(t, err, out)
	takes, finished, underWay := time.Since(began), 0, 0

	s.start()
	for range killCount(t) {
		s.send(admin, "DELETE /v1/places/saved", "")
		s.must(admin, "PUT /v1/places/later/one", berlin)
		s.stop()
		restore := s.command(t.Context(), "restore", file)
		require.NoError(t, restore.Start())
		time.Sleep(time.Duration(moments.Int64N(int64(takes * 3 / 2))))
		_ = restore.Process.Kill()
		_ = restore.Wait()
		if _, err := os.Stat(filepath.Join(s.data, "restoring")); err == nil {
			underWay++
		}

		s.start()
		restored := s.send(admin, "GET /v1/places/saved/99", "").ok()
		require.NotEqual(t, restored, s.send(admin, "GET /v1/places/later/one", "").ok(), "the store is the old one or the new")
		require.False(t, s.me(leaver).Consents["nearby"].Granted)
		require.NoDirExists(t, filepath.Join(s.data, "restoring"))
		if restored {
			finished++
		}
	}
	t.Logf("%d kills met a restore under way, and %d came after its rename", underWay, finished)
}
