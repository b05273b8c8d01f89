package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The files in the data folder.
const (
	StoreFile     = "nearby.db"
	SecretFile    = "secret"
	JWTSecretFile = "jwt-secret"
)

// StorePath returns where the embedded store is.
func (c *Config) StorePath() string { return filepath.Join(c.DataDir, StoreFile) }

// NewSecret returns a secret of 256 random bits.
func NewSecret() string { return rand.Text() + rand.Text() }

// FillSecret takes the master secret from the data folder, unless the
// environment gave one. It makes one only for a new store.
func (c *Config) FillSecret() error {
	_, noStore := os.Stat(c.StorePath())
	return c.fill(&c.Secret, "NEARBY_SECRET", SecretFile, noStore != nil)
}

// FillJWTSecret does the same for the local issuer's key, if that issuer is on.
func (c *Config) FillJWTSecret() error {
	if !c.Auth.LocalEnabled() {
		return nil
	}
	return c.fill(&c.Auth.LocalSecret, "NEARBY_JWT_SECRET", JWTSecretFile, true)
}

func (c *Config) fill(secret *string, variable, name string, mayCreate bool) error {
	if *secret != "" {
		return nil
	}
	if c.Clustered() {
		return fmt.Errorf("set %s, to the same value on every node", variable)
	}
	path := filepath.Join(c.DataDir, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if !mayCreate {
			return fmt.Errorf("the store in %s needs the secret that it was made with; set %s, or put back %s", c.DataDir, variable, path)
		}
		if err := createOnce(path, NewSecret()+"\n"); err != nil {
			return fmt.Errorf("save a new secret: %w", err)
		}
	}
	text, err := os.ReadFile(path)
	*secret = strings.TrimSpace(string(text))
	return err
}

// createOnce makes a file whole or not at all, and leaves one that another
// process made first.
func createOnce(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".secret-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
