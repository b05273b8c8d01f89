package httpapi_test

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/config"
	"nearby/internal/httpapi"
	"nearby/internal/testkit/apptest"
)

// begin sends text to the server, and leaves the connection open until the test ends.
func begin(t *testing.T, s *apptest.Server, text string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}

func head(call string, from *apptest.Client) string {
	return call + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + from.Token + "\r\n"
}

func statusOf(t *testing.T, conn net.Conn) int {
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	return reply.StatusCode
}

func patient(c *config.Config) { c.Server.ReadTimeout, c.Server.IdleTimeout = time.Hour, time.Hour }

func TestQuietConnectionsMakeWay(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, patient, func(c *config.Config) { c.Server.MaxConnections = 3 })
	person := s.Person("person")
	busy := begin(t, s, head("PATCH /v1/me", person)+"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n")
	require.Equal(t, http.StatusContinue, statusOf(t, busy))
	slow := begin(t, s, "GET /healthz HTTP/1.1\r\nHo")
	idle := begin(t, s, head("GET /healthz", person)+"\r\n")
	require.Equal(t, http.StatusOK, statusOf(t, idle))

	for range 2 {
		assert.Equal(t, http.StatusNoContent, statusOf(t, begin(t, s, head("DELETE /v1/me/consents/nearby", person)+"\r\n")))
	}
	for _, evicted := range []net.Conn{slow, idle} {
		_, err := io.ReadAll(evicted)
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	}
	_, err := io.WriteString(busy, "{}")
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, statusOf(t, busy), "a request under way keeps its place")
}

func TestSlowClientsAreCutOff(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, func(c *config.Config) { c.Server.ReadTimeout = 300 * time.Millisecond })
	headers := begin(t, s, "GET /healthz HTTP/1.1\r\nHo")
	reply, err := io.ReadAll(begin(t, s, head("PATCH /v1/me", s.Person("person"))+"Content-Length: 2\r\n\r\n{"))
	require.NoError(t, err)
	assert.Contains(t, string(reply), "body_timeout")
	_, err = io.ReadAll(headers)
	assert.NoError(t, err)
}

func TestLongHeadersAreRefused(t *testing.T) {
	s := apptest.Start(t)
	conn := begin(t, s, "GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Padding: "+strings.Repeat("x", 30_000)+"\r\n\r\n")
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, statusOf(t, conn))
}

func TestFewConnectionsMayStallInLongHeaders(t *testing.T) {
	s := apptest.Start(t, patient)
	const allowed, extra = 64, 10
	long := "GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Padding: " + strings.Repeat("x", 5000)
	finished := begin(t, s, long+"\r\n\r\n")
	require.Equal(t, http.StatusOK, statusOf(t, finished))
	var closed atomic.Int64
	for range allowed + extra {
		conn := begin(t, s, long)
		go func() {
			_, _ = io.ReadAll(conn)
			closed.Add(1)
		}()
	}
	require.Eventually(t, func() bool { return closed.Load() == extra }, 30*time.Second, time.Millisecond)
	_, err := io.WriteString(finished, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, statusOf(t, finished))
}

// issue writes a new certificate, and returns a client that trusts it alone.
func issue(t *testing.T, c httpapi.Config, serial int64) *http.Client {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	require.NoError(t, os.WriteFile(c.TLSCert, certificate, 0o600))
	require.NoError(t, os.WriteFile(c.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	require.NoError(t, os.Chtimes(c.TLSCert, time.Time{}, time.Unix(serial, 0)))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableKeepAlives: true}}
}

func TestTLS(t *testing.T) {
	c := httpapi.DefaultConfig()
	c.Listen, c.TLSCert, c.TLSKey = "127.0.0.1:0", filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	_, err := httpapi.Listen(c)
	require.ErrorContains(t, err, "server.tls_cert_file")

	first := issue(t, c, 1)
	listener, err := httpapi.Listen(c)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- listener.Serve(ctx, http.NotFoundHandler()) }()
	defer func() { stop(); assert.NoError(t, <-served) }()
	get := func(client *http.Client) error {
		reply, err := client.Get(listener.URL())
		if err != nil {
			return err
		}
		assert.Equal(t, "HTTP/2.0", reply.Proto)
		return reply.Body.Close()
	}
	require.NoError(t, get(first))

	require.NoError(t, os.WriteFile(c.TLSCert, []byte("half written"), 0o600))
	require.NoError(t, get(first), "a renewal under way changes nothing")
	require.NoError(t, get(issue(t, c, 2)))
	assert.Error(t, get(first))

	old := &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}
	assert.ErrorContains(t, get(&http.Client{Transport: &http.Transport{TLSClientConfig: old}}), "protocol version")
}
