package console_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/person"
	"nearby/internal/testkit/apptest"
)

var town = geo.Wrap(52.52, 13.405)

// client is a browser that runs nothing and follows no redirect. Its requests go to each node in turn.
type client struct {
	tb     testing.TB
	server *apptest.Server
	http   *http.Client
	header http.Header
	// csrf is that of the last form that it was sent.
	csrf string
}

type reply struct {
	status int
	header http.Header
	body   string
}

// text returns the page as it reads.
func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(r.body, " "))), " ")
}

func (r reply) location() string { return r.header.Get("Location") }

var (
	tags      = regexp.MustCompile(`<[^>]*>`)
	csrfField = regexp.MustCompile(`name="csrf" value="([^"]+)"`)
)

func newClient(tb testing.TB, s *apptest.Server) *client {
	jar, err := cookiejar.New(nil)
	require.NoError(tb, err)
	return &client{tb: tb, server: s, header: http.Header{}, http: &http.Client{
		Jar: jar, Transport: apptest.HTTP.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func signedIn(tb testing.TB, s *apptest.Server, roles authz.Roles) *client {
	tb.Helper()
	c := newClient(tb, s)
	require.Equal(tb, "/console/", c.signIn(s.Role(roles).Token).location())
	c.get("/people")
	return c
}

func (c *client) signIn(token string) reply {
	c.get("/sign-in")
	return c.post("/sign-in", "token", token)
}

func (c *client) get(path string) reply { return c.send(http.MethodGet, path, "") }

// post sends a form of names and values.
func (c *client) post(path string, fields ...string) reply {
	form := url.Values{"csrf": {c.csrf}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return c.send(http.MethodPost, path, form.Encode())
}

func (c *client) send(method, path, body string) reply {
	c.tb.Helper()
	request, err := http.NewRequest(method, c.server.URL()+"/console"+path, strings.NewReader(body))
	require.NoError(c.tb, err)
	request.Header, request.Host = c.header.Clone(), c.header.Get("Host")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(request)
	require.NoError(c.tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.tb, err)
	if match := csrfField.FindSubmatch(text); match != nil {
		c.csrf = string(match[1])
	}
	return reply{response.StatusCode, response.Header, string(text)}
}

// isIn reports whether the client is signed in.
func (c *client) isIn() bool { return c.get("/people").status == http.StatusOK }

// twin returns a client with a copy of this one's cookies.
func (c *client) twin() *client {
	twin := newClient(c.tb, c.server)
	address, err := url.Parse(c.server.URL() + "/console/")
	require.NoError(c.tb, err)
	twin.http.Jar.SetCookies(address, c.http.Jar.Cookies(address))
	twin.csrf = c.csrf
	return twin
}

// report opens a case about a person.
func report(tb testing.TB, s *apptest.Server, by, about *apptest.Client, text string) {
	tb.Helper()
	node := s.Nodes[0]
	reporter, err := node.Verifier.Verify(tb.Context(), by.Token, s.Clock.Now())
	require.NoError(tb, err)
	require.NoError(tb, node.Safety.Report(tb.Context(), reporter, idOf(tb, about), "harassment", text))
}

func idOf(tb testing.TB, c *apptest.Client) person.ID {
	id, err := person.ParseID(c.ID)
	require.NoError(tb, err)
	return id
}
