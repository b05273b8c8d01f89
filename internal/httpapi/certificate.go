package httpapi

import (
	"crypto/tls"
	"os"
	"sync"
	"time"
)

// certificate follows its files, because a restart to renew it would forget who is where.
type certificate struct {
	certFile, keyFile string

	mu       sync.Mutex
	current  *tls.Certificate
	modified time.Time
}

// refresh reads the files again if the certificate's has changed.
func (c *certificate) refresh() error {
	info, err := os.Stat(c.certFile)
	if err != nil || c.current != nil && info.ModTime().Equal(c.modified) {
		return err
	}
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err == nil {
		c.current, c.modified = &pair, info.ModTime()
	}
	return err
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.refresh() // halfway through a renewal the files do not match, and the last good pair serves
	return c.current, nil
}
