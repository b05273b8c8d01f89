package console_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/demo"
)

// startDemo runs the demo until the test ends, and returns the sign-in link that it prints.
func startDemo(t *testing.T) string {
	ctx, cancel := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- demo.Run(ctx, "127.0.0.1:0", out, slog.New(slog.DiscardHandler))
		out.Close()
	}()
	t.Cleanup(func() { cancel(); assert.NoError(t, <-ended) })
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if strings.Contains(lines.Text(), "/console/") {
			go func() { _, _ = io.Copy(io.Discard, printed) }()
			return strings.TrimSpace(lines.Text())
		}
	}
	require.FailNow(t, "the demo printed no link")
	return ""
}

// look checks that the page fits each screen. With NEARBY_SCREENSHOTS set to a
// folder, it saves a picture of each there.
func (b *tab) look(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name, scheme string
		width        int64
	}{{"narrow", "light", 375}, {"dark", "dark", 1280}, {"wide", "light", 1280}} {
		b.do(chromedp.EmulateViewport(screen.width, 720))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		require.NoError(b.t, err)
		assert.Empty(b.t, eval[[]string](b, `[document.documentElement, ...document.querySelectorAll(".card")]
			.filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText.slice(0, 40))`), "%s spills when %s", name, screen.name)
		if folder := os.Getenv("NEARBY_SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%s.png", screen.name, name)), picture, 0o600))
		}
	}
	assert.Empty(b.t, eval[[]string](b, `[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
		.filter(e => !e.labels.length && !e.ariaLabel).map(e => e.name)`), "%s has fields with no label", name)
}

func TestEveryPageOfTheDemoFitsEveryScreen(t *testing.T) {
	link := startDemo(t)
	server, path, _ := strings.Cut(link, "/console/")
	assert.NotContains(t, link, "eyJ", "the link holds no token")
	b := openTab(t, server)
	b.load(http.StatusUnauthorized, chromedp.Navigate(link+"x"))
	b.visit("demo/cloak")
	b.shows("Staff token")
	b.look("sign-in")

	b.visit(path)
	b.shows("After 30 days")
	assert.NotRegexp(t, "None in these|old enough yet", b.text(), "the past fills every chart")
	for name, path := range map[string]string{
		"overview": "", "people": "people", "queue": "cases", "signals": "signals", "notices": "notices",
		"ledger": "ledger", "audit": "audit", "operations": "operations", "draft": "notices/nearby/new",
	} {
		b.visit(path)
		b.look(name)
	}
	b.visit("demo/cloak")
	b.shows("What a neighbour sees", `"bucket_m"`)
	assert.True(t, eval[bool](b, `{
		const at = (selector) => { const {cx, cy} = document.querySelector(selector); return new DOMPoint(cx.baseVal.value, cy.baseVal.value) };
		const [truly, published, neighbour] = [at(".dot.tone2"), at(".dot.tone1"), at(".dot.tone3")];
		const [inner, outer] = [...document.querySelectorAll(".ring")].map(ring => ring.r.baseVal.value);
		const apart = Math.hypot(published.x - neighbour.x, published.y - neighbour.y), patch = document.querySelector(".patch");
		const rounding = [-3, 0, 3];
		rounding.some(dx => rounding.some(dy => patch.isPointInFill(new DOMPoint(truly.x + dx, truly.y + dy)))) && apart > inner - 3 && apart < outer + 3
	}`), "the true point is in the patch, and the published one in the bucket")
	b.look("cloak")

	b.visit("cases?status=actioned")
	b.load(ok, chromedp.Click(chromedp.CSS("[data-row]")))
	b.look("case")
	b.load(ok, chromedp.Click(chromedp.CSS("h2 a")))
	b.look("person")
	b.press("Consent and data")
	b.look("consents")
	b.press("Erase…")
	b.fill("confirmation", "no")
	b.pressFor(http.StatusUnprocessableEntity, "Erase this person")
	b.look("erase")

	b.visit("why")
	b.fill("viewer", "you")
	b.fill("target", "visitor-1")
	b.press("Explain")
	b.look("why")
	b.press("you")
	b.press("Consent and data")
	b.press("Withdraw…")
	b.look("withdraw")
	b.press("Withdraw the consent")
	b.visit("demo/cloak")
	b.shows("holds no position")

	b.visit("notices/nearby/new")
	b.fill("version", "2")
	b.press("Preview")
	b.look("preview")
	b.visit("audit/verify")
	b.press("Verify")
	b.shows("The chain is intact")
	b.look("verify")
	b.load(http.StatusNotFound, chromedp.Navigate(b.base+"nothing"))
	b.look("error")
}
