package httpapi_test

import (
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/config"
	"nearby/internal/geo"
	"nearby/internal/testkit/apptest"
)

var berlin = geo.Wrap(52.52, 13.405)

func eventually(t *testing.T, c *apptest.Client, call, body string, status int) {
	t.Helper()
	require.Eventually(t, func() bool { return c.Do(call, body).Status == status }, time.Minute, time.Millisecond, "%s never gave %d", call, status)
}

func TestSlowClientsDoNotCrowdOutTheAPI(t *testing.T) {
	s := apptest.Start(t, patient, func(c *config.Config) { c.Server.MaxInFlight = 1 })
	person := s.Join("person", berlin)
	// Before a long reply, net/http waits for the rest of the request's body.
	require.Eventually(t, func() bool {
		begin(t, s, "GET /openapi.yaml HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
		return person.Do("GET /docs/", nil).Status == http.StatusServiceUnavailable
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, "1", person.Do("GET /docs/", nil).Header.Get("Retry-After"))
	for _, call := range []string{"PUT /v1/me/position", "PATCH /v1/me"} {
		require.Equal(t, http.StatusContinue, statusOf(t, begin(t, s, head(call, person)+"Expect: 100-continue\r\nContent-Length: 9\r\n\r\n")))
	}
	person.Do("POST /v1/nearby", nil).OK()
	person.Do("PATCH /v1/me", `{"hidden":true}`).OK()
}

func TestLargeBodiesShareABudget(t *testing.T) {
	s := apptest.Start(t, patient)
	person, large := s.Join("person", berlin), "{"+strings.Repeat(" ", 5000)+"}"
	var slow []net.Conn
	require.Eventually(t, func() bool {
		for range 64 {
			slow = append(slow, begin(t, s, head("PATCH /v1/me", person)+"Content-Length: 9000\r\n\r\n"+large))
		}
		return person.Do("POST /v1/nearby", large).Status == http.StatusServiceUnavailable || len(slow) > 900
	}, time.Minute, 10*time.Millisecond)
	assert.InDelta(t, 700, len(slow), 200, "the budget is 512 bodies")
	person.Do("POST /v1/nearby", "{}").OK()
	for _, conn := range slow {
		require.NoError(t, conn.Close())
	}
	eventually(t, person, "POST /v1/nearby", large, http.StatusOK)
}

func TestBodySizeLimit(t *testing.T) {
	s := apptest.Start(t)
	person := s.Person("person")
	padded := func(size int) string { return `{"hidden":` + strings.Repeat(" ", size-15) + "true}" }
	for _, size := range []int{4095, 4096, 4097, 4098, 65536} {
		assert.Contains(t, string(person.Do("PATCH /v1/me", padded(size)).OK().Body), `"hidden":true`)
	}
	person.Do("PATCH /v1/me", padded(65537)).Refused(http.StatusRequestEntityTooLarge, "body_too_large")
	chunked := head("PATCH /v1/me", person) + "Transfer-Encoding: chunked\r\n\r\n"
	assert.Equal(t, http.StatusOK, statusOf(t, begin(t, s, chunked+"10000\r\n"+padded(65536)+"\r\n0\r\n\r\n")))
	assert.Equal(t, http.StatusRequestEntityTooLarge, statusOf(t, begin(t, s, chunked+"10001\r\n"+padded(65537)+"\r\n0\r\n\r\n")))
}
