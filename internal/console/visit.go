package console

import (
	"bytes"
	"context"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/httpapi"
	"nearby/internal/person"
	"nearby/internal/store"
)

// visit is one request. Its exported fields and methods are for templates.
type visit struct {
	Caller authz.Caller
	Now    time.Time
	// Form is the query of a GET, or the body of a POST.
	Form url.Values
	// Refusal is why the form was refused, if it was.
	Refusal         *fault.Error
	Template, Title string
	Notice          string
	// Page is what the page's own template shows.
	Page any

	console *Console
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request
	cookie  string
	// stranger is why nobody is signed in.
	stranger error
	// self is the page's own path, which a refused form's is not.
	self string
	// section is the first part of the path, which the navigation marks.
	section string
}

// notices are all that a redirect can say, so that a cookie never carries text.
var notices = map[string]string{
	"signed-out":    "You have signed out.",
	"session-ended": "Your session has ended. Sign in again.",
	"not-done":      "Your session had ended, so nothing was done. Sign in, then try again.",
	"suspended":     "Suspended. They can no longer see anyone or be seen.",
	"unsuspended":   "The suspension is lifted.",
	"hidden":        "Hidden. Nobody sees them, and they are not told.",
	"unhidden":      "They are no longer hidden by staff.",
	"dismissed":     "The case is dismissed.",
	"actioned":      "The case is closed as actioned.",
	"open":          "The case is open again.",
	"withdrawn":     "The consent is withdrawn.",
	"erased":        "Their data is erased.",
	"published":     "The notice is published.",
	"compacted":     "The store is compacted.",
}

func (v *visit) SignedIn() bool { return !v.Caller.ID.IsZero() }
func (v *visit) Proxied() bool  { return v.console.Config.ProxyHeader != "" }
func (v *visit) Safety() bool   { return v.Caller.Roles.Allows(authz.Safety) }
func (v *visit) Privacy() bool  { return v.Caller.Roles.Allows(authz.Privacy) }
func (v *visit) Admin() bool    { return v.Caller.Roles.Allows(authz.Admin) }

// Mark returns the attributes of a form field, if it is the one that was refused.
func (v *visit) Mark(field string) template.HTMLAttr {
	if v.Refusal == nil || v.Refusal.Field != field {
		return ""
	}
	return `aria-invalid="true" aria-describedby="refusal"`
}

// pager is the links below a list. Either may be empty.
type pager struct{ First, Next string }

// Pager returns the links around this page of a list.
func (v *visit) Pager(next string) (p pager) {
	if v.cursor().Cursor != "" {
		p.First = v.With("cursor", "")
	}
	if next != "" {
		p.Next = v.With("cursor", next)
	}
	return p
}

// With returns the page's own address with one parameter changed, from its first page.
func (v *visit) With(name, value string) string {
	query := v.r.URL.Query()
	query.Del("cursor")
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return (&url.URL{Path: v.self, RawQuery: query.Encode()}).String()
}

// field returns what was typed, with the line breaks that were typed: browsers send CRLF.
func (v *visit) field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.Form.Get(name), "\r\n", "\n"))
}

// cursor returns the page of a list that the address asks for.
func (v *visit) cursor() store.Page { return store.Page{Cursor: v.r.URL.Query().Get("cursor")} }

// person returns the id in the path.
func (v *visit) person() (person.ID, error) { return person.ParseID(v.r.PathValue("id")) }

// refuse notes an error, for the page that is rendered next to show.
func (v *visit) refuse(err error) {
	v.Refusal = fault.From(err)
	if cause := v.Refusal.Cause; cause != nil && v.ctx.Err() == nil {
		v.console.Log.Error("a console request failed", "route", v.r.Pattern, "code", v.Refusal.Code, "error", cause)
	}
}

// finish ends a form: it redirects with a notice, or shows the form again with
// what was typed and why it was refused.
func (v *visit) finish(err error, form handler, to, notice string) error {
	if err != nil {
		v.refuse(err)
		return form(v)
	}
	return v.redirect(to, notice)
}

// patiently lifts the server's timeout for work that grows with the store.
func (v *visit) patiently() {
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(time.Hour)) // if it cannot, the usual timeout holds
}

func (v *visit) redirect(to, notice string) error {
	if notice != "" {
		v.setCookie(noticeCookie, notice, 60)
	}
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// render writes a whole page or, if the template fails, nothing.
func (v *visit) render(name, title string, page any) error {
	v.Template, v.Title, v.Page = name, title, page
	if cookie, err := v.r.Cookie(noticeCookie); err == nil {
		v.Notice = notices[cookie.Value]
		v.setCookie(noticeCookie, "", -1)
	}
	var body bytes.Buffer
	if err := pages()[name].Execute(&body, v); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if v.Refusal != nil {
		v.w.WriteHeader(httpapi.Status(v.Refusal.Kind))
	}
	_, _ = body.WriteTo(v.w) // the browser may have gone
	return nil
}
