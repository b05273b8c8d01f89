package importer_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/importer"
	"nearby/internal/placefile"
	"nearby/internal/places"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/shareddata"
)

func quietly(int) {}

func planOf(tb testing.TB, content string) *importer.Plan {
	tb.Helper()
	file, err := placefile.Open(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), placefile.Options{})
	require.NoError(tb, err)
	defer file.Close()
	plan, err := importer.Check(file, quietly)
	require.NoError(tb, err)
	tb.Cleanup(plan.Close)
	return plan
}

func connect(tb testing.TB, s *apptest.Server, name string, datum geo.Datum) *importer.Collection {
	collection, err := importer.Connect(s.URL(), s.Role(authz.Service).Token, name, datum)
	require.NoError(tb, err)
	return collection
}

func collect(tb testing.TB, source placefile.Source) (all []places.Place) {
	require.NoError(tb, source(func(p places.Place) error {
		all = append(all, p)
		return nil
	}))
	return all
}

func download(tb testing.TB, c *importer.Collection) (all []places.Place) {
	count, err := c.Download(tb.Context(), func(source placefile.Source) error {
		all = collect(tb, source)
		return nil
	})
	require.NoError(tb, err)
	require.Len(tb, all, count)
	return all
}

// city returns a file of shops whose ids are in no order.
func city(rows int) string {
	var file strings.Builder
	file.WriteString("id,name,lat,lon,type,open,rating\n")
	r := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		fmt.Fprintf(&file, "s%016x,Shop %d,%.6f,%.6f,%s,%t,%.1f\n", r.Uint64(), i, 52.52+r.NormFloat64()*0.072, 13.405+r.NormFloat64()*0.118,
			[]string{"pickup", "store", "cafe", "locker"}[r.IntN(4)], r.IntN(4) > 0, 1+4*r.Float64())
	}
	return file.String()
}

func TestRepeatsAreFoundAcrossSortedRuns(t *testing.T) {
	const between = 60000 // more than one run holds
	plan := planOf(t, strings.Replace(city(between), "\n", "\nz,bad,x,13\nz,first,52,13\na,same,52,13\n", 1)+
		"z,second,52,13\nb,bad,52\na,same,52.0,13\nz,first,52,13\n")
	assert.Equal(t, importer.Counts{Rows: between + 7, Valid: between + 2, Repeated: 2, Rejected: 3}, plan.Counts)
	var problems []string
	require.NoError(t, plan.Problems(func(at placefile.Location, reason string) { problems = append(problems, at.String()+": "+reason) }))
	assert.Equal(t, []string{
		`line 2: lat "x" is not a number of degrees`,
		`line 60005: id "z" repeats line 3 with other values; the first stays`,
		"line 60006: lon is empty",
	}, problems)
	all := collect(t, plan.Places)
	require.Len(t, all, plan.Valid)
	assert.Equal(t, "first", all[len(all)-1].Name())
}

func TestPublicFilesImportWholeAndTwiceChangesNothing(t *testing.T) {
	s := apptest.Start(t)
	for name, rows := range map[string]int{"germany_stations_semicolon.csv": 6519, "berlin_cafes_osm.geojson": 1667, "walmart_us_1962_2006.csv": 2992} {
		content, err := os.ReadFile(shareddata.Path(t, "places/"+name))
		require.NoError(t, err)
		plan, collection := planOf(t, string(content)), connect(t, s, name, "")
		require.Equal(t, importer.Counts{Rows: rows, Valid: rows}, plan.Counts)
		require.NoError(t, collection.Send(t.Context(), plan, quietly))
		require.NoError(t, collection.SendWhole(t.Context(), planOf(t, string(content)), quietly))
		require.Equal(t, collect(t, plan.Places), download(t, collection))
	}
}

func TestTheLargestPlacesFitTheServersBatches(t *testing.T) {
	content := "id,lat,lon,note\n"
	for i := range 60 {
		content += fmt.Sprintf("%d,1,2,%s\n", i, strings.Repeat("x", 32000))
	}
	plan, collection := planOf(t, content), connect(t, apptest.Start(t), "shops", "")
	require.NoError(t, collection.Send(t.Context(), plan, quietly))
	assert.Len(t, download(t, collection), 60)
}

func TestTheServerConvertsTheFilesDatum(t *testing.T) {
	s, plan := apptest.Start(t), planOf(t, "id,lat,lon\na,39.908823,116.39747\n")
	collection := connect(t, s, "shops", geo.GCJ02)
	require.NoError(t, collection.Send(t.Context(), plan, quietly))
	assert.Equal(t, collect(t, plan.Places), download(t, collection))
	stored := apptest.Decode[api.Place](s.Person("anyone").Do("GET /v1/places/shops/a", nil))
	assert.InDelta(t, 116.39123, stored.Lon, 1e-5)
}

func TestAnInterruptedWholeImportSavesNothing(t *testing.T) {
	s := apptest.Start(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	err := connect(t, s, "shops", "").SendWhole(ctx, planOf(t, city(5000)), func(int) { interrupt() })
	assert.ErrorContains(t, err, "nothing was imported")
	s.RunJobs()
	s.Person("anyone").Do("GET /v1/places/shops", nil).Refused(404, "no_such_collection")
}

func TestARefusalSaysWhatToDo(t *testing.T) {
	s, plan := apptest.Start(t), planOf(t, city(1))
	for _, c := range []struct{ url, token, want string }{
		{s.URL(), "", "set NEARBY_TOKEN"},
		{s.URL(), s.Person("anyone").Token, "the role service or admin"},
		{s.URL() + "/elsewhere", "", "no such route"},
	} {
		collection, err := importer.Connect(c.url, c.token, "shops", "")
		require.NoError(t, err)
		assert.ErrorContains(t, collection.Send(t.Context(), plan, quietly), c.want)
	}
	_, err := importer.Connect("localhost:8080", "", "shops", "")
	assert.ErrorContains(t, err, "--server must be a URL")
}

// BenchmarkImport checks a CSV file, and saves it through HTTP to the embedded store.
func BenchmarkImport(b *testing.B) {
	const rows = 1_000_000
	content := city(rows)
	for b.Loop() {
		s := apptest.Start(b)
		require.NoError(b, connect(b, s, "shops", "").Send(b.Context(), planOf(b, content), quietly))
		s.Stop()
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "places/s")
}
