package console

import (
	"errors"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Config sets how staff sign in.
type Config struct {
	// SessionLifetime ends a session whose token would last longer.
	SessionLifetime time.Duration `yaml:"session_lifetime" env:"SESSION_LIFETIME"`
	// ProxyHeader names the header in which an identity-aware proxy sends its JWT.
	// Setting it turns the sign-in form off, so that nobody goes round the proxy.
	ProxyHeader string `yaml:"proxy_header" env:"PROXY_HEADER"`
	// AllowPlainHTTP lets cookies travel without TLS to hosts other than loopback.
	AllowPlainHTTP bool `yaml:"allow_plain_http" env:"ALLOW_PLAIN_HTTP"`
}

// DefaultConfig returns the default settings.
func DefaultConfig() Config { return Config{SessionLifetime: 8 * time.Hour} }

// Validate reports every setting that is wrong.
func (c Config) Validate() error {
	var problems []error
	if c.SessionLifetime < time.Minute || c.SessionLifetime > 24*time.Hour {
		problems = append(problems, errors.New("console.session_lifetime must be from 1m to 24h"))
	}
	if name := c.ProxyHeader; name != "" && (!httpguts.ValidHeaderFieldName(name) || strings.EqualFold(name, "Cookie")) {
		problems = append(problems, errors.New("console.proxy_header must be the name of a header that holds a JWT, such as Cf-Access-Jwt-Assertion"))
	}
	return errors.Join(problems...)
}
