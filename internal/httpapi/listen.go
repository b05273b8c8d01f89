package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"nearby/internal/authz"
)

// maxHeaderBytes leaves room for the longest token, and little else.
const maxHeaderBytes = authz.MaxTokenBytes + 4<<10

// Listener is an open port, with the limits that apply to its connections.
type Listener struct {
	net.Listener
	config Config
}

// Listen opens the configured address, with TLS if there is a certificate.
func Listen(c Config) (*Listener, error) {
	var secure *tls.Config
	if c.TLSCert != "" {
		pair := &certificate{certFile: c.TLSCert, keyFile: c.TLSKey}
		if err := pair.refresh(); err != nil {
			return nil, fmt.Errorf("server.tls_cert_file and tls_key_file: %w", err)
		}
		secure = &tls.Config{GetCertificate: pair.get, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	}
	port, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	port = limitConnections(port.(*net.TCPListener), c.MaxConnections)
	if secure != nil {
		port = tls.NewListener(port, secure)
	}
	return &Listener{port, c}, nil
}

// URL returns the address at which the listener answers.
func (l *Listener) URL() string {
	if l.config.TLSCert != "" {
		return "https://" + l.Addr().String()
	}
	return "http://" + l.Addr().String()
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func (l *Listener) Serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes, ConnState: noteState,
		ReadTimeout: l.config.ReadTimeout, WriteTimeout: l.config.WriteTimeout, IdleTimeout: l.config.IdleTimeout,
		HTTP2: &http.HTTP2Config{MaxConcurrentStreams: 100, MaxReceiveBufferPerConnection: 4 * maxBody, MaxReadFrameSize: 16 << 10},
		// What net/http logs names the addresses of clients.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l.Listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.config.ShutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
