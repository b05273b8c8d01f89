package console

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"nearby/internal/authz"
	"nearby/internal/fault"
	"nearby/internal/staff"
)

var (
	errNotStaff   = fault.New(fault.Forbidden, "not_staff", "the console is for staff: the token needs the role privacy, safety or admin")
	errEmptyToken = fault.Field("token", "is empty; paste a staff token")
	errUseProxy   = fault.New(fault.Unauthenticated, "proxy_required", "this console is reached through your organisation's sign-in proxy, and the request did not come that way")
)

// identify finds who is signed in.
func (c *Console) identify(v *visit) (authz.Caller, error) {
	if name := c.Config.ProxyHeader; name != "" {
		tokens := v.r.Header.Values(name)
		if len(tokens) != 1 {
			return authz.Caller{}, errUseProxy
		}
		return c.verify(v, tokens[0])
	}
	token, err := c.sessions.token(v.ctx, v.cookie, v.Now)
	if err != nil {
		return authz.Caller{}, err
	}
	caller, err := c.verify(v, token)
	if err != nil && fault.From(err).Kind != fault.Unavailable {
		err = errNoSession
	}
	return caller, err
}

// verify accepts a token of staff, as it is sent or pasted.
func (c *Console) verify(v *visit, token string) (authz.Caller, error) {
	if scheme, rest, _ := strings.Cut(strings.TrimSpace(token), " "); strings.EqualFold(scheme, "Bearer") {
		token = rest
	}
	if token = strings.TrimSpace(token); token == "" {
		return authz.Caller{}, errEmptyToken
	}
	caller, err := c.Verifier.Verify(v.ctx, token, v.Now)
	if err == nil && !caller.Roles.Allows(staff.Anyone) {
		return authz.Caller{}, errNotStaff
	}
	return caller, err
}

func (c *Console) signInPage(v *visit) error {
	if v.SignedIn() {
		return v.redirect(within(v.Form.Get("next")), "")
	}
	return v.render("signin", "Sign in", nil)
}

func (c *Console) signIn(v *visit) error {
	token := v.Form.Get("token")
	v.Form.Del("token") // a refused token is never sent back
	if err := c.startSession(v, token); err != nil {
		v.refuse(err)
		return v.render("signin", "Sign in", nil)
	}
	return v.redirect(within(v.Form.Get("next")), "")
}

func (c *Console) startSession(v *visit, token string) error {
	if c.Config.ProxyHeader != "" {
		return errUseProxy
	}
	caller, err := c.verify(v, token)
	if err != nil {
		return err
	}
	if err := c.sessions.end(v.ctx, v.cookie); err != nil {
		return err
	}
	ends := v.Now.Add(c.Config.SessionLifetime)
	if caller.Expires.Before(ends) {
		ends = caller.Expires
	}
	cookie, err := c.sessions.begin(v.ctx, caller, token, ends)
	if err == nil {
		v.setCookie(sessionCookie, cookie, 0)
	}
	return err
}

func (c *Console) signOut(v *visit) error {
	if err := c.sessions.end(v.ctx, v.cookie); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -1)
	return v.redirect(root+"sign-in", "signed-out")
}

// sendToSignIn remembers the page that was asked for.
func (v *visit) sendToSignIn() error {
	to, notice := root+"sign-in", ""
	switch {
	case v.r.Method == http.MethodPost:
		notice = "not-done"
	case v.r.URL.Path != root:
		to += "?next=" + url.QueryEscape(v.r.URL.RequestURI())
	}
	if strings.Contains(v.cookie, ".") {
		notice = cmp.Or(notice, "session-ended")
	}
	return v.redirect(to, notice)
}

// within returns the address if it is a page of the console, and else the first page.
func within(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, root) || path.Clean(u.Path) != u.Path {
		return root
	}
	return (&url.URL{Path: u.Path, RawQuery: u.Query().Encode()}).String()
}
