package valkey

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	driver "github.com/valkey-io/valkey-go"
)

// Config says how to reach Valkey or Redis.
type Config struct {
	// URL may hold a password, so it is never read from YAML.
	URL string `yaml:"-" env:"URL"`
	// CAFile holds, as PEM, the authorities to trust in place of the system's.
	CAFile string `yaml:"ca_file" env:"CA_FILE"`
	// AllowPersistence accepts servers that write cloaked points to disk.
	AllowPersistence bool `yaml:"allow_persistence" env:"ALLOW_PERSISTENCE"`
	// Timeout bounds each round trip.
	Timeout time.Duration `yaml:"timeout" env:"TIMEOUT"`
	// ProfileCacheMB bounds this node's cache of people's records.
	ProfileCacheMB int `yaml:"profile_cache_mb" env:"PROFILE_CACHE_MB"`
}

// DefaultConfig returns the default settings, which name no server.
func DefaultConfig() Config {
	return Config{Timeout: 2 * time.Second, ProfileCacheMB: 256}
}

// Validate reports every setting that is wrong.
func (c Config) Validate() error {
	var problems []error
	if c.URL != "" {
		_, err := c.options()
		problems = append(problems, err)
	}
	if c.Timeout < 10*time.Millisecond || c.Timeout > writeTimeout {
		problems = append(problems, fmt.Errorf("valkey.timeout must be from 10ms to %s", writeTimeout))
	}
	if c.ProfileCacheMB < 1 || c.ProfileCacheMB > 16_384 {
		problems = append(problems, errors.New("valkey.profile_cache_mb must be from 1 to 16384"))
	}
	return errors.Join(problems...)
}

func (c Config) options() (driver.ClientOption, error) {
	o, err := driver.ParseURL(c.URL)
	// The parser's error can quote the password. So can a failure to dial, if a
	// character that was not escaped has pushed part of it into the host.
	_, rest, _ := strings.Cut(c.URL, "://")
	if end := strings.IndexAny(rest, "/?#"); err != nil || end > 0 && strings.Contains(rest[end:], "@") {
		return o, errors.New("NEARBY_VALKEY_URL is not valid: write redis://user:password@host:port, " +
			"or rediss:// for TLS, and percent-encode any punctuation in the password")
	}
	if o.Sentinel.MasterSet != "" {
		return o, errors.New("NEARBY_VALKEY_URL names a Sentinel group; use a single server or a Cluster")
	}
	if o.DialCtxFn == nil { // a unix:// URL brings its own
		o.DialCtxFn = dial
	}
	o.DisableCache, o.DisableRetry = true, true
	o.Dialer.Timeout, o.ConnWriteTimeout = c.Timeout, c.Timeout
	o.ReadBufferEachConn, o.WriteBufferEachConn = 128<<10, 64<<10
	o.PipelineMultiplex = -1 // one connection to each server, so that more requests share each write
	o.ClusterOption = driver.ClusterOption{ShardsRefreshInterval: 5 * time.Second, MaxMovedRedirections: 8}
	if c.CAFile == "" {
		return o, nil
	}
	if o.TLSConfig == nil {
		return o, errors.New("valkey.ca_file is set, so NEARBY_VALKEY_URL must begin with rediss://")
	}
	authorities, err := os.ReadFile(c.CAFile)
	if err != nil {
		return o, fmt.Errorf("valkey.ca_file: %w", err)
	}
	if o.TLSConfig.RootCAs = x509.NewCertPool(); !o.TLSConfig.RootCAs.AppendCertsFromPEM(authorities) {
		return o, errors.New("valkey.ca_file holds no PEM certificate")
	}
	return o, nil
}
