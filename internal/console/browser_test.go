package console_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/abuse"
	"nearby/internal/authz"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/browser"
)

// markup is text that, unescaped, would leave an attribute or a text area and add an element.
func markup(field string) string {
	return `"'></textarea><img src=x onerror=alert(1) id=owned>` + field
}

// tab is Chromium on the console. Its test fails if the browser reports a policy
// violation, an exception or a dialog, or asks for anything but the console.
type tab struct {
	t    *testing.T
	ctx  context.Context
	base string

	mu      sync.Mutex
	trouble []string
}

func openTab(t *testing.T, server string) *tab {
	b := &tab{t: t, ctx: browser.Start(t), base: server + "/console/"}
	require.NoError(t, chromedp.Listen(b.ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, b.base) && !strings.HasPrefix(e.Request.URL, "data:") {
				b.trouble = append(b.trouble, "request for "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			// A refused form is logged as a failed load; tests check statuses themselves.
			if e.Entry.Level == "error" && e.Entry.Source != "network" {
				b.trouble = append(b.trouble, e.Entry.Text)
			}
		case *runtime.EventExceptionThrown:
			b.trouble = append(b.trouble, e.ExceptionDetails.Text)
		case *page.EventJavascriptDialogOpening:
			b.trouble = append(b.trouble, "a script opened a dialog")
		}
	}))
	t.Cleanup(func() { assert.Empty(t, b.takeTrouble()) })
	return b
}

func (b *tab) takeTrouble() (trouble []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	trouble, b.trouble = b.trouble, nil
	return trouble
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	require.NoError(b.t, err, script)
	return value
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// load takes a step that leads to a new page, and checks its status.
func (b *tab) load(status int, step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	require.NoError(b.t, err)
	require.EqualValues(b.t, status, response.Status, b.text())
	require.False(b.t, eval[bool](b, `!!document.querySelector("#owned")`), "markup became an element on %s", response.URL)
}

func (b *tab) visit(path string) { b.t.Helper(); b.load(ok, chromedp.Navigate(b.base+path)) }

// press clicks the link or button that reads as given.
func (b *tab) press(text string) { b.t.Helper(); b.pressFor(ok, text) }

func (b *tab) pressFor(status int, text string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll("a, button")].find(e => e.innerText.trim() === %q)`, text)
	require.True(b.t, eval[bool](b, "!!"+find), "nothing reads %q in: %s", text, b.text())
	b.load(status, chromedp.Click(chromedp.JSPath(find)))
}

func (b *tab) fill(name, text string) {
	b.t.Helper()
	eval[string](b, fmt.Sprintf(`document.querySelector('main [name=%s]').value = %q`, name, text))
}

func (b *tab) value(name string) string {
	return eval[string](b, fmt.Sprintf(`document.querySelector('main [name=%s]').value`, name))
}

func (b *tab) text() string { return eval[string](b, `document.body.innerText`) }

func (b *tab) shows(texts ...string) {
	b.t.Helper()
	all := b.text()
	for _, text := range texts {
		require.Contains(b.t, all, text)
	}
}

func (b *tab) signIn(s *apptest.Server, subject string, roles authz.Roles) {
	b.t.Helper()
	b.visit("")
	b.fill("token", s.With(authz.Grant{Subject: subject, Roles: roles}).Token)
	b.press("Sign in")
}

// joinWithMarkup returns a person who has put markup in all that they can write.
func joinWithMarkup(s *apptest.Server, subject string) *apptest.Client {
	c := s.With(authz.Grant{Subject: markup(subject), Pool: "<i id=owned>pool"})
	c.Do("PUT /v1/me/consents/nearby", apptest.Object{"notice_version": "1", "source": markup("source")}).OK()
	c.Do("PATCH /v1/me", apptest.Object{"tags": []string{"<i id=owned>tag"}, "card": apptest.Object{"name": "<i id=owned>card"}}).OK()
	c.Move(town)
	return c
}

func TestAnAnalystWorksACase(t *testing.T) {
	s := apptest.Start(t)
	ann, bob := joinWithMarkup(s, "ann"), joinWithMarkup(s, "bob")
	report(t, s, ann, bob, markup("report"))
	require.NoError(t, s.Nodes[0].Safety.Raise(t.Context(), abuse.Signal{Person: idOf(t, bob), Kind: abuse.Probing, At: s.Clock.Now(), Evidence: markup("evidence")}))
	b := openTab(t, s.URL())
	b.signIn(s, markup("analyst"), authz.Safety)
	b.press("Signals")
	b.shows(markup("evidence"))
	b.press("Cases")
	b.press("Case 1")
	b.shows(markup("bob"), markup("report"), markup("evidence"), "<i id=owned>pool", "<i id=owned>tag", "<i id=owned>card")

	b.fill("note", markup("note"))
	b.press("Dismiss")
	b.shows("The case is dismissed", markup("note"), "By local:"+markup("analyst"))
	b.press("Reopen the case")

	b.fill("reason", markup("reason"))
	b.fill("lasts", "date")
	b.pressFor(http.StatusUnprocessableEntity, "Apply the measure")
	assert.Equal(t, markup("reason"), b.value("reason"))
	assert.Equal(t, "until", eval[string](b, "document.activeElement.name"))
	b.fill("lasts", "30")
	b.press("Apply the measure")
	b.shows("Case 1 Actioned", markup("reason"))
	assert.Empty(t, ann.Sees(nil))
	bob.Do("POST /v1/nearby", apptest.Object{}).Refused(http.StatusForbidden, "suspended")

	b.press("Why can't A see B?")
	b.fill("viewer", markup("ann"))
	b.fill("target", markup("bob"))
	b.press("Explain")
	b.shows("B is suspended.")
	b.press(markup("bob"))
	b.press("Lift the suspension")
	bob.Move(town)
	assert.Equal(t, []string{bob.ID}, ann.Sees(nil))

	b.press("Audit entries")
	b.shows("Read a case", "Dismissed a case", "Reopened a case", "Suspended", "Asked why", "Lifted a suspension", "local:"+markup("analyst"))
	b.press("Verify the chain…")
	b.fill("checkpoint", markup("checkpoint"))
	b.pressFor(http.StatusUnprocessableEntity, "Verify")
	b.fill("checkpoint", "")
	b.press("Verify")
	b.shows("The chain is intact")
	b.press("Sign out")
	b.visit("cases")
	b.shows("Staff token")
}

func TestAnOfficerWorksAConsentRequest(t *testing.T) {
	s := apptest.Start(t)
	ann, bob := joinWithMarkup(s, "ann"), joinWithMarkup(s, "bob")
	b := openTab(t, s.URL())
	b.signIn(s, markup("officer"), authz.Privacy)
	b.press("People")
	b.fill("who", markup("nobody"))
	b.press("Look up")
	assert.Equal(t, markup("nobody"), b.value("who"))
	b.fill("who", markup("bob"))
	b.press("Look up")
	assert.Equal(t, b.base+"people/"+bob.ID, eval[string](b, "location.href"))
	b.press("Consent and data")
	b.shows(markup("source"))
	b.fill("date", "2020-02-29")
	b.press("Show")
	b.shows("Consents at the end of 29 Feb 2020")
	b.press("Back to now")

	b.press("Withdraw…")
	assert.Equal(t, []string{bob.ID}, ann.Sees(nil), "it asks first")
	b.press("Withdraw the consent")
	assert.Empty(t, ann.Sees(nil))
	b.press("Erase…")
	b.fill("confirmation", markup("erase"))
	b.pressFor(http.StatusUnprocessableEntity, "Erase this person")
	b.fill("confirmation", "erase")
	b.press("Erase this person")
	b.shows("Their data is erased", "Not on record", "Withdrawn")
	assert.NotContains(t, b.text(), markup("bob"))

	b.press("Notices")
	b.press("New version…")
	b.fill("version", markup("version"))
	b.fill("text", markup("notice")+"\nSecond line.")
	b.do(chromedp.Click(chromedp.CSS("[name=reconsent]")))
	b.press("Preview")
	b.shows(markup("version"), "stops counting at once, 1 in all")
	b.pressFor(http.StatusUnprocessableEntity, "Publish")
	b.fill("version", "2")
	b.press("Preview")
	b.press("Publish")
	b.shows(markup("notice")+"\nSecond line.", "Outdated")
	ann.Do("POST /v1/nearby", apptest.Object{}).Refused(http.StatusForbidden, "consent_outdated")

	b.press("Audit log")
	b.shows("Looked up", "Read consents", "Withdrew a consent", "Erased", "Published a notice", bob.ID)
}

func TestTheKeyboardIsEnough(t *testing.T) {
	s := apptest.Start(t)
	report(t, s, s.Join("ann", town), s.Join("bob", town), "")
	b := openTab(t, s.URL())
	b.visit("")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=token]"), s.Role(authz.Safety).Token))
	b.load(ok, chromedp.KeyEvent(kb.Enter))
	b.do(chromedp.KeyEvent(kb.Tab))
	assert.Equal(t, "Skip to content", eval[string](b, "document.activeElement.innerText"))
	b.do(chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, "main", eval[string](b, "document.activeElement.id"))
	b.load(ok, chromedp.KeyEvent("gc"))
	b.load(ok, chromedp.KeyEvent("j"+kb.Enter))
	b.shows("Case 1 Open")
	// The driver types the slash even though the page cancels its key.
	b.load(ok, chromedp.KeyEvent("/"+kb.Backspace+"ann"+kb.Enter))
	assert.Equal(t, "ann", eval[string](b, `document.querySelector("h1").innerText`))
	b.do(chromedp.KeyEvent("?"))
	b.shows("Next and previous row")
}

// The other tests prove nothing unless the tab would notice.
func TestThePolicyBlocksInjectedMarkupAndTheTabNotices(t *testing.T) {
	s := apptest.Start(t)
	b := openTab(t, s.URL())
	b.visit("")
	eval[string](b, fmt.Sprintf(`document.body.innerHTML = '<img src="%s/healthz" onload="window.ran = true" onerror="window.ran = true">'`, s.URL()))
	var trouble string
	require.Eventually(t, func() bool {
		trouble += strings.Join(b.takeTrouble(), "\n")
		return strings.Contains(trouble, "Content Security Policy") && strings.Contains(trouble, "request for")
	}, time.Minute, 10*time.Millisecond)
	assert.False(t, eval[bool](b, "!!window.ran"))
}
