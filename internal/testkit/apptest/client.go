package apptest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/api"
	"nearby/internal/authz"
	"nearby/internal/geo"
	"nearby/internal/person"
)

// HTTP is the client that tests send with.
var HTTP = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: time.Minute}

// Spec returns the OpenAPI description, which must be valid.
var Spec = sync.OnceValue(func() *openapi3.T {
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err == nil {
		err = spec.Validate(context.Background())
	}
	if err != nil {
		panic(err)
	}
	return spec
})

var specRouter = sync.OnceValues(func() (routers.Router, error) { return gorillamux.NewRouter(Spec()) })

// Object is a JSON object in a request.
type Object = map[string]any

// Client sends requests as one caller.
type Client struct {
	// ID is the caller's opaque id.
	ID     string
	Token  string
	Header http.Header
	server *Server
}

// Anonymous returns a client with no token.
func (s *Server) Anonymous() *Client { return &Client{Header: http.Header{}, server: s} }

// Person returns a client with a token and nothing else: no consent, no position.
func (s *Server) Person(subject string) *Client { return s.With(authz.Grant{Subject: subject}) }

// Role returns a client that holds roles, named after them.
func (s *Server) Role(roles authz.Roles) *Client {
	return s.With(authz.Grant{Subject: "the-" + strings.Join(roles.Names(), "-"), Roles: roles})
}

// With returns a client with a token of the local issuer, by default for a century.
func (s *Server) With(grant authz.Grant) *Client {
	if grant.Lifetime == 0 {
		grant.Lifetime = 100 * 365 * 24 * time.Hour
	}
	c := s.Anonymous()
	var err error
	c.Token, err = authz.Issue(s.Config.Auth.LocalSecret, grant, s.Clock.Now())
	require.NoError(s.tb, err)
	c.ID = s.Nodes[0].Keys.PersonID(person.Identity{Issuer: authz.LocalIssuer, Subject: grant.Subject}).String()
	return c
}

// Join returns a person who has consented and is present at a point.
func (s *Server) Join(subject string, at geo.Point) *Client {
	s.tb.Helper()
	c := s.Person(subject).Consent("nearby")
	require.Equal(s.tb, api.ReceiptResultMoved, c.Move(at).Result)
	return c
}

// Consent agrees to version 1 of a purpose's notice.
func (c *Client) Consent(purpose string) *Client {
	c.server.tb.Helper()
	c.Do("PUT /v1/me/consents/"+purpose, Object{"notice_version": "1"}).OK()
	return c
}

// At returns the body of a position.
func At(p geo.Point) Object { return Object{"lat": p.Lat(), "lon": p.Lon()} }

// Move reports a position.
func (c *Client) Move(to geo.Point) api.Receipt {
	c.server.tb.Helper()
	return Decode[api.Receipt](c.Do("PUT /v1/me/position", At(to)))
}

// Sees returns the ids on every page of a search, in order.
func (c *Client) Sees(search Object) []string {
	c.server.tb.Helper()
	ids, next := []string{}, Object{"limit": 100}
	for key, value := range search {
		next[key] = value
	}
	for {
		page := Decode[api.NearbyPage](c.Do("POST /v1/nearby", next))
		for _, p := range page.People {
			ids = append(ids, p.ID)
		}
		if next["cursor"] = page.NextCursor; page.NextCursor == "" {
			return ids
		}
	}
}

// Do sends a request such as "PUT /v1/me/position". A body is nil, a string to
// send as it is, or a value to send as JSON.
func (c *Client) Do(call string, body any) *Reply {
	tb := c.server.tb
	tb.Helper()
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		require.NoError(tb, err)
		text = string(encoded)
	}
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequest(method, c.server.URL()+path, strings.NewReader(text))
	require.NoError(tb, err)
	request.Header = c.Header.Clone()
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := HTTP.Do(request)
	require.NoError(tb, err)
	defer response.Body.Close()
	reply := &Reply{Status: response.StatusCode, Header: response.Header, call: call, tb: tb}
	if response.Header.Get("Content-Type") == "text/event-stream" {
		reply.Body = firstEvent(tb, response.Body)
		return reply
	}
	reply.Body, err = io.ReadAll(response.Body)
	require.NoError(tb, err)
	reply.checkAgainstSpec(request)
	return reply
}

// firstEvent returns the data of the first event of a stream that may never end.
func firstEvent(tb testing.TB, stream io.Reader) []byte {
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadBytes('\n')
		require.NoError(tb, err)
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			return data
		}
	}
}

// Reply is the server's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	call   string
	tb     testing.TB
}

func (r *Reply) checkAgainstSpec(request *http.Request) {
	r.tb.Helper()
	router, err := specRouter()
	require.NoError(r.tb, err)
	if route, params, err := router.FindRoute(request); err == nil {
		assert.NoError(r.tb, openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
			Status:                 r.Status, Header: r.Header, Body: io.NopCloser(bytes.NewReader(r.Body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		}), "%s answered against the OpenAPI description", r.call)
	}
}

// OK stops the test unless the request succeeded.
func (r *Reply) OK() *Reply {
	r.tb.Helper()
	require.Equal(r.tb, 2, r.Status/100, "%s: %s", r.call, r.Body)
	return r
}

// Refused stops the test unless the reply is the given problem.
func (r *Reply) Refused(status int, code string) (problem api.Problem) {
	r.tb.Helper()
	require.Equal(r.tb, status, r.Status, "%s: %s", r.call, r.Body)
	require.NoError(r.tb, json.Unmarshal(r.Body, &problem))
	require.Equal(r.tb, code, problem.Code, "%s: %s", r.call, r.Body)
	return problem
}

// Decode returns the body of a reply that succeeded.
func Decode[T any](r *Reply) (v T) {
	r.tb.Helper()
	require.NoError(r.tb, json.Unmarshal(r.OK().Body, &v))
	return v
}
