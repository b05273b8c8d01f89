package console_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/authz"
	"nearby/internal/consent"
	"nearby/internal/store"
	"nearby/internal/testkit/apptest"
)

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	s := apptest.Start(t)
	bob := s.Join("bob", town)
	report(t, s, s.Join("ann", town), bob, "")
	c, long := signedIn(t, s, authz.Admin), strings.Repeat("y", 1001)
	for _, test := range []struct {
		path, faulty, kept string
		form               []string
	}{
		{"/people/" + bob.ID + "/restrict", "until", "kept", []string{"measure", "hiding", "reason", "kept", "lasts", "date", "until", "2001-01-01"}},
		{"/people/" + bob.ID + "/restrict", "until", "Case 1 ", []string{"measure", "hiding", "reason", "r", "lasts", "date", "case", "1"}},
		{"/people/" + bob.ID + "/restrict", "reason", `value="30" selected`, []string{"measure", "suspension", "reason", " ", "lasts", "30"}},
		{"/cases/1", "note", long, []string{"status", "dismissed", "note", long}},
		{"/people/" + bob.ID + "/erase", "confirmation", "erasr", []string{"confirmation", "erasr"}},
		{"/notices/shake/new", "version", "kept", []string{"step", "publish", "version", "no spaces", "text", "kept"}},
		{"/ledger", "from", "2020-01-01", []string{"from", "2021-01-01", "to", "2020-01-01"}},
		{"/ledger", "to", "2020-01-01", []string{"from", "2020-01-01", "to", "01/02/2021"}},
		{"/why", "target", `value="bob"`, []string{"viewer", "bob", "target", bob.ID}},
		{"/people", "who", long, []string{"who", long}},
		{"/audit/verify", "checkpoint", "kept", []string{"checkpoint", "kept"}},
	} {
		r := c.post(test.path, test.form...)
		assert.Equal(t, http.StatusUnprocessableEntity, r.status, test.path)
		assert.Regexp(t, `name="`+test.faulty+`"[^>]* aria-invalid="true"`, r.body, test.path)
		assert.Contains(t, r.body, `id="refusal"`, test.path)
		assert.Contains(t, r.body, test.kept, test.path)
	}
	assert.Equal(t, []string{bob.ID}, s.Person("ann").Sees(nil), "nothing was done")
}

func TestABadAddressGetsAPageThatSaysWhy(t *testing.T) {
	c := signedIn(t, apptest.Start(t), authz.Admin)
	for path, cause := range map[string]string{
		"/nothing": "no page at this address", "/cases/9": "no such case", "/cases/x": "no such case", "/cases?status=x": "must be open",
		"/cases?cursor=!": "not from this list", "/signals?kind=x": "must be one of", "/people/bob": "16 letters", "/audit?person=x": "16 letters",
		"/?days=x": "must be one of", "/?days=-1": "must be one of", "/notices/x/new": "purposes are", "/?a=%zz": "not properly encoded",
	} {
		r := c.get(path)
		assert.Equal(t, 4, r.status/100, path)
		assert.Contains(t, r.text(), cause, path)
	}
}

func TestMeasuresLastAsLongAsTheFormSays(t *testing.T) {
	s := apptest.Start(t)
	bob, now := s.Join("bob", town), s.Clock.Now().UTC()
	c, date := signedIn(t, s, authz.Safety), now.Truncate(24*time.Hour).AddDate(0, 0, 3)
	for lasts, want := range map[string]time.Time{"1": now.AddDate(0, 0, 1), "30": now.AddDate(0, 0, 30), "date": date, "lifted": {}} {
		c.post("/people/"+bob.ID+"/restrict", "measure", "suspension", "reason", "a\r\nb", "lasts", lasts, "until", date.Format(time.DateOnly))
		record, err := s.Nodes[0].Roster.Get(t.Context(), idOf(t, bob))
		require.NoError(t, err)
		assert.WithinDuration(t, want, record.Suspension.Until, 0, lasts)
		assert.Equal(t, "a\nb", record.Suspension.Reason)
	}
}

func TestWhyNamesTheRightPerson(t *testing.T) {
	s := apptest.Start(t)
	ann, bob, c := s.Join("ann", town), s.Join("bob", town), signedIn(t, s, authz.Safety)
	s.Join("far", town.Offset(50_000, 0))
	why := func(viewer, target string) string { return c.post("/why", "viewer", viewer, "target", target).text() }
	assert.Contains(t, why("ann", bob.ID), "A can see B")
	assert.Contains(t, why("ann", "far"), "B is beyond the widest search that A can make.")
	s.Role(authz.Admin).Do("PUT /v1/admin/people/"+s.Join("quiet", town).ID+"/hiding", map[string]string{"reason": "r"}).OK()
	for _, target := range []string{"bob", "far"} {
		assert.Contains(t, why("quiet", target), "A may be able to see B hidden_by_staff A was quietly hidden")
	}
	assert.Contains(t, why("bob", "quiet"), "A cannot see B hidden_by_staff B was quietly hidden")
	assert.Contains(t, why("nobody", "ann"), "A has not consented to being among the people nearby. A ")
	bob.Do("PUT /v1/me/blocks/"+ann.ID, nil).OK()
	assert.Contains(t, why("ann", "bob"), "B has blocked A.")
	assert.Contains(t, why("bob", "ann"), "A has blocked B.")
}

func TestConsentAsOfADateAndInTheLedger(t *testing.T) {
	s := apptest.Start(t)
	day := func(n int) string { return s.Clock.Now().UTC().AddDate(0, 0, n).Format(time.DateOnly) }
	bob := s.Join("bob", town)
	s.Clock.Advance(48 * time.Hour)
	bob.Do("DELETE /v1/me/consents/nearby", nil).OK()
	c := signedIn(t, s, authz.Privacy)
	for n, want := range map[int]string{-3: "Not granted", -2: "Granted", -1: "Granted", 0: "Not granted"} {
		assert.Contains(t, c.get("/people/"+bob.ID+"/consents?date="+day(n)).text(), "Action Nearby "+want, n)
	}
	r := c.post("/ledger", "from", day(-2), "to", day(-2))
	assert.Contains(t, r.header.Get("Content-Disposition"), "attachment")
	assert.Contains(t, r.body, bob.ID+",nearby,granted")
	assert.NotContains(t, r.body, "withdrawn")
	assert.Contains(t, c.post("/people/"+bob.ID+"/export").body, `"subject": "bob"`)
	assert.Contains(t, c.post("/people", "who", "bbo").text(), "Nobody is on record")
}

func TestTheLongestNoticeFits(t *testing.T) {
	s := apptest.Start(t)
	text := strings.Repeat("😀", consent.MaxNoticeLength-2)
	signedIn(t, s, authz.Privacy).post("/notices/shake/new", "step", "publish", "version", "2", "text", text+"\r\n.")
	assert.Equal(t, text+"\n.", s.Nodes[0].Notices.Current(consent.Shake).Text)
}

func TestPagesOfTheQueueHoldEachCaseOnce(t *testing.T) {
	s, total := apptest.Start(t), store.DefaultPageRows+3
	for i := range total {
		report(t, s, s.Join(fmt.Sprint("by", i), town), s.Join(fmt.Sprint("about", i), town), "")
	}
	c, next, rows := signedIn(t, s, authz.Safety), regexp.MustCompile(`href="/console([^"]*)" rel="next"`), regexp.MustCompile(`<b>Case \d+`)
	first := c.get("/cases?order=oldest").body
	second := c.get(html.UnescapeString(next.FindStringSubmatch(first)[1])).body
	assert.NotRegexp(t, next, second)
	seen := rows.FindAllString(first+second, -1)
	require.Len(t, seen, total)
	for i, row := range seen {
		assert.Equal(t, fmt.Sprint("<b>Case ", i+1), row)
	}
}

func TestABrokenChainIsShown(t *testing.T) {
	s := apptest.Start(t)
	c := signedIn(t, s, authz.Admin)
	for range 3 {
		c.post("/people", "who", "bob")
	}
	assert.Contains(t, c.post("/audit/verify").text(), "The chain is intact. Entries checked: 3.")
	require.NoError(t, s.Nodes[0].DB.Update(t.Context(), func(w store.Writer) error {
		rows, err := store.Rows(w, "audit", store.Range{Limit: 2})
		if err != nil {
			return err
		}
		return w.Delete("audit", rows[1].Key)
	}))
	assert.Contains(t, c.post("/audit/verify").text(), "The chain is broken at entry 2.")
}

func TestStaffSeeNothingOfTheirOwnCase(t *testing.T) {
	s := apptest.Start(t)
	self, ann := s.Person("the-safety").Consent("nearby"), s.Join("ann", town)
	report(t, s, ann, self, "")
	c := signedIn(t, s, authz.Safety)
	page := c.get("/people/" + self.ID)
	assert.Contains(t, page.text(), "This is you")
	for _, withheld := range []string{ann.ID, "Case 1", "Take a measure"} {
		assert.NotContains(t, page.body, withheld)
	}
	assert.Contains(t, c.get("/cases/1").text(), "nother member of staff must handle it")
}
