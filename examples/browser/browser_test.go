package main

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/browser"
)

var here = geo.Wrap(52.52, 13.405)

type tab struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, url string, location cdpbrowser.PermissionSetting) tab {
	p := tab{t, browser.Start(t)}
	_, err := chromedp.CallBrowser(p.ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "geolocation"}, Setting: location,
	})
	require.NoError(t, err)
	_, err = chromedp.Call(p.ctx, emulation.SetGeolocationOverride, emulation.SetGeolocationOverrideParams{
		Latitude: new(float64(here.Lat())), Longitude: new(float64(here.Lon())), Accuracy: new(20.0),
	})
	require.NoError(t, err)
	require.NoError(t, chromedp.Do(p.ctx, chromedp.EmulateViewport(420, 560), chromedp.Navigate(url)))
	p.shows("Agree and turn on")
	return p
}

func (p tab) click(selector chromedp.CSS) {
	p.Helper()
	require.NoError(p, chromedp.Do(p.ctx, chromedp.Click(selector)))
}

func (p tab) until(condition string) {
	p.Helper()
	_, err := chromedp.Run(p.ctx, chromedp.Poll[bool](condition, chromedp.WithPollingInterval(20*time.Millisecond)))
	text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	require.NoError(p, err, "%s, on a page that says:\n%s", condition, text)
}

func (p tab) shows(text string) {
	p.Helper()
	p.until("document.body.innerText.includes(" + strconv.Quote(text) + ")")
}

func (p tab) lists(people int) {
	p.Helper()
	p.until("document.querySelectorAll('#people li').length === " + strconv.Itoa(people))
}

func (p tab) agree() {
	p.Helper()
	require.NoError(p, chromedp.Do(p.ctx, chromedp.SetValue(chromedp.CSS("#nickname"), "Merry Wren")))
	p.click("#agree")
}

// screenshot saves a picture in the folder that NEARBY_SCREENSHOTS names, if any.
func (p tab) screenshot(name string) {
	if folder := os.Getenv("NEARBY_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		require.NoError(p, err)
		require.NoError(p, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
	}
}

func TestFromConsentToWithdrawal(t *testing.T) {
	page := httptest.NewUnstartedServer(nil)
	s := apptest.Start(t, func(c *config.Config) { c.Server.CORSOrigins = []string{"http://" + page.Listener.Addr().String()} })
	page.Config.Handler = site(s.URL(), s.Config.Auth.LocalSecret)
	page.Start()
	t.Cleanup(page.Close)

	const markup = `<img src=x onerror=document.title=1>`
	var others []*apptest.Client
	for i, nickname := range []any{"Calm Otter", markup, apptest.Object{"not": "text"}} {
		other := s.Join(strconv.Itoa(i), here.Offset(geo.Meters(900*i), 0))
		other.Do("PATCH /v1/me", apptest.Object{"card": apptest.Object{"nickname": nickname}}).OK()
		others = append(others, other)
	}
	witness := others[0]

	p := open(t, page.URL, cdpbrowser.PermissionSettingGranted)
	p.shows("they can learn your neighbourhood")
	p.screenshot("example-consent")
	require.Len(t, witness.Sees(nil), 2, "nothing is sent before consent")
	p.agree()
	p.lists(3)
	p.shows(markup)
	p.shows("Someone")
	p.until("document.images.length === 0")
	p.screenshot("example-list")
	require.Len(t, witness.Sees(nil), 3)

	// Only a heartbeat can carry the page's person past their first lifetime.
	lifetime := s.Config.Presence.Lifetime
	s.Clock.Advance(lifetime * 2 / 3)
	witness.Move(here)
	others[1].Do("DELETE /v1/me/position", nil).OK()
	p.click("#refresh")
	p.lists(2)
	s.Clock.Advance(lifetime * 2 / 3)
	require.Len(t, witness.Sees(nil), 1)
	p.until("performance.getEntriesByType('resource').some(r => r.name.endsWith('/heartbeat'))")

	// The page's own timer recovers once the server has forgotten them.
	s.Clock.Advance(2 * lifetime)
	witness.Move(here)
	require.Eventually(t, func() bool { return len(witness.Sees(nil)) == 1 }, time.Minute, 50*time.Millisecond)
	p.lists(1)

	p.click("#withdraw")
	p.shows("Nobody can see you")
	p.shows("Agree and turn on")
	assert.Empty(t, witness.Sees(nil))

	p.agree()
	p.lists(1)
	p.click("#people button")
	p.shows("Nobody is around")
	assert.Empty(t, witness.Sees(nil))

	s.Stop()
	p.click("#withdraw")
	p.shows("Not turned off yet")
}

func TestTheCommandWithLocationRefused(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	urls, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(urls)
		ended <- run(ctx, 0, func(url string) { urls <- url })
	}()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
	})
	p := open(t, <-urls, cdpbrowser.PermissionSettingDenied)
	p.agree()
	p.shows("The browser refused your location")
}
