package console

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"nearby/internal/fault"
)

const (
	// sessionCookie is a session's secret or, until there is one, a random value
	// that ties forms to the browser.
	sessionCookie = "nearby_console"
	noticeCookie  = "nearby_console_notice"

	// maxBodyBytes fits the longest notice, in four-byte characters, escaped.
	maxBodyBytes = 256 << 10
)

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

var (
	errForged   = fault.New(fault.Forbidden, "form_not_ours", "nothing was done: this form is out of date, or came from another site; reload the page and try again")
	errNoCookie = fault.New(fault.Forbidden, "no_cookie", "nothing was done: the browser sent no cookie; allow cookies, and open the console over HTTPS or on localhost")
	errTooLarge = fault.New(fault.TooLarge, "body_too_large", "a form may hold at most %d KB", maxBodyBytes>>10)
	errBadForm  = fault.New(fault.Malformed, "invalid_form", "the form or the address is not properly encoded")

	sameOrigin = http.NewCrossOriginProtection()
)

// admit reads the request, finds who sent it, and refuses a forged one. A
// visitor who is not signed in passes, with the reason in v.stranger.
func (c *Console) admit(v *visit) error {
	posted := v.r.Method == http.MethodPost
	if sameOrigin.Check(v.r) != nil {
		return errForged
	}
	if cookie, err := v.r.Cookie(sessionCookie); err == nil {
		v.cookie = cookie.Value
	}
	hadCookie := v.cookie != ""
	if !hadCookie && !posted {
		v.cookie = rand.Text()
		v.setCookie(sessionCookie, v.cookie, 0)
	}
	v.Caller, v.stranger = c.identify(v)

	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxBodyBytes)
	if err := v.r.ParseForm(); err != nil {
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return errTooLarge
		}
		return errBadForm
	}
	for _, values := range v.r.Form {
		if !utf8.ValidString(values[0]) {
			return errBadForm
		}
	}
	if !posted {
		v.Form = v.r.Form
		return nil
	}
	v.Form = v.r.PostForm
	switch {
	case !hadCookie:
		return errNoCookie
	case subtle.ConstantTimeCompare([]byte(v.Form.Get("csrf")), []byte(v.CSRF())) != 1:
		return errForged
	}
	return nil
}

// CSRF returns the value that this visitor's forms must carry. Behind a proxy the
// cookie names nobody, so the value is tied to the caller as well.
func (v *visit) CSRF() string {
	bound := []byte(v.cookie)
	if v.Proxied() {
		bound = append(bound, v.Caller.ID[:]...)
	}
	sum := v.console.forms.Sum(bound)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// setCookie uses Lax, because under Strict a link from a chat or a ticket would
// arrive signed out. No GET changes anything but the audit log.
func (v *visit) setCookie(name, value string, maxAge int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: root, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: !plainHTTP(v.r) || !v.console.Config.AllowPlainHTTP && !onLoopback(v.r),
	})
}

// plainHTTP reports whether nothing shows that the browser is using TLS.
func plainHTTP(r *http.Request) bool {
	return r.TLS == nil && r.Header.Get("X-Forwarded-Proto") != "https" && !strings.HasPrefix(r.Header.Get("Origin"), "https:")
}

// onLoopback reports whether the browser asked for a loopback host. Some clients
// drop Secure cookies there. A proxy can rewrite Host, so a forwarded request never counts.
func onLoopback(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	address, _ := netip.ParseAddr(host)
	return (host == "localhost" || address.IsLoopback()) && r.Header.Get("Forwarded") == "" && r.Header.Get("X-Forwarded-For") == ""
}
