package httpapi

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"runtime"
	"strings"
	"time"
)

// Config sets how the server listens and how much it admits.
type Config struct {
	Listen string `yaml:"listen" env:"LISTEN"`
	// MetricsListen, if set, serves /metrics with no token on an address of its own.
	MetricsListen string `yaml:"metrics_listen" env:"METRICS_LISTEN"`
	TLSCert       string `yaml:"tls_cert_file" env:"TLS_CERT_FILE"`
	TLSKey        string `yaml:"tls_key_file" env:"TLS_KEY_FILE"`
	// CORSOrigins lists the web origins whose pages may call the API.
	CORSOrigins []string `yaml:"cors_origins" env:"CORS_ORIGINS"`

	ReadTimeout     time.Duration `yaml:"read_timeout" env:"READ_TIMEOUT"`
	WriteTimeout    time.Duration `yaml:"write_timeout" env:"WRITE_TIMEOUT"`
	IdleTimeout     time.Duration `yaml:"idle_timeout" env:"IDLE_TIMEOUT"`
	ShutdownTimeout time.Duration `yaml:"shutdown_timeout" env:"SHUTDOWN_TIMEOUT"`

	MaxConnections       int `yaml:"max_connections" env:"MAX_CONNECTIONS"`
	MaxInFlight          int `yaml:"max_in_flight" env:"MAX_IN_FLIGHT"`
	MaxRequestsPerSecond int `yaml:"max_requests_per_second" env:"MAX_REQUESTS_PER_SECOND"`
}

// DefaultConfig listens on loopback alone.
func DefaultConfig() Config {
	return Config{
		Listen:      "127.0.0.1:8080",
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: time.Minute, ShutdownTimeout: 15 * time.Second,
		MaxConnections: 10_000, MaxInFlight: 1024, MaxRequestsPerSecond: 20_000 * runtime.GOMAXPROCS(0),
	}
}

// Validate reports every setting that is wrong.
func (c Config) Validate() error {
	var problems []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf("server."+format, args...))
		}
	}
	check(isAddress(c.Listen), "listen must be a host and a port, such as 127.0.0.1:8080")
	check(c.MetricsListen == "" || isAddress(c.MetricsListen), "metrics_listen must be a host and a port, such as 127.0.0.1:9090")
	check((c.TLSCert == "") == (c.TLSKey == ""), "tls_cert_file and tls_key_file must be set together")
	for _, origin := range c.CORSOrigins {
		u, err := url.Parse(origin)
		check(err == nil && u.Host != "" && origin == u.Scheme+"://"+u.Host && !strings.Contains(origin, "*"),
			"cors_origins: %q must be a scheme and a host, with no path and no wildcard", origin)
	}
	check(min(c.ReadTimeout, c.WriteTimeout, c.IdleTimeout, c.ShutdownTimeout) > 0,
		"read_timeout, write_timeout, idle_timeout and shutdown_timeout must be above zero")
	check(min(c.MaxConnections, c.MaxInFlight, c.MaxRequestsPerSecond) > 0,
		"max_connections, max_in_flight and max_requests_per_second must be above zero")
	return errors.Join(problems...)
}

func isAddress(address string) bool {
	_, port, err := net.SplitHostPort(address)
	return err == nil && port != ""
}
