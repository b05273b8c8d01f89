package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
	"nearby/internal/testkit/browser"
)

// trackingPage never closes its EventSource, so every reconnect is the browser's own.
const trackingPage = `<!doctype html><script type="module">
const seen = [];
window.until = async count => {
  while (seen.length < count) await new Promise(wake => setTimeout(wake, 20));
  return seen.join(" ");
};
const server = %q;
const reply = await fetch(server + %q, {method: "POST", headers: {Authorization: "Bearer %s"}});
const source = new EventSource(server + (await reply.json()).path);
source.addEventListener("position", e => seen.push(JSON.parse(e.data).lat));
source.addEventListener("end", e => seen.push(JSON.parse(e.data).reason));
source.onerror = () => source.readyState === EventSource.CLOSED && seen.push("closed");
</script>`

func TestABrowserFollowsAShareAcrossARestart(t *testing.T) {
	pages := http.NewServeMux()
	shop := httptest.NewServer(pages)
	t.Cleanup(shop.Close)
	s := apptest.Start(t, func(c *config.Config) { c.Server.CORSOrigins = []string{shop.URL} })
	tab, o := browser.Start(t), placeOrder(s, hire(s, "rider"), "ann")
	page := fmt.Sprintf(trackingPage, s.URL(), o.path+"/ticket", o.customer.Token)
	pages.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	var want []string
	sees := func(more ...string) {
		t.Helper()
		want = append(want, more...)
		seen, err := chromedp.Run(tab, chromedp.Evaluate[string](fmt.Sprintf("until(%d)", len(want)), chromedp.EvalAwaitPromise))
		require.NoError(t, err)
		require.Equal(t, strings.Join(want, " "), seen)
	}

	o.rider.ride(geo.Wrap(52.1, 13))
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(shop.URL)))
	sees("52.1")
	o.rider.ride(geo.Wrap(52.2, 13))
	sees("52.2")

	s.Config.Server.Listen = strings.TrimPrefix(s.URL(), "http://")
	s.Restart()
	s.Clock.Advance(5 * time.Minute)
	o.rider.ride(geo.Wrap(52.3, 13))
	sees("interrupted", "52.3")

	o.backend.Do("DELETE "+o.path, nil).OK()
	o.rider.ride(geo.Wrap(52.4, 13))
	sees("revoked", "closed")
}
