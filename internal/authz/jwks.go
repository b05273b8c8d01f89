package authz

import (
	"context"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"
)

const (
	maxKeySetBytes = 1 << 20
	maxKeys        = 100
	minRSABits     = 2048
)

// jwk is the public part of a JSON Web Key. Equal values are the same key.
type jwk struct {
	ID        string `json:"kid"`
	Type      string `json:"kty"`
	Algorithm string `json:"alg"`
	Curve     string `json:"crv"`
	N         string `json:"n"`
	E         string `json:"e"`
	X         string `json:"x"`
	Y         string `json:"y"`
}

var curveAlgorithms = map[string]string{"P-256": "ES256", "P-384": "ES384", "P-521": "ES512", "Ed25519": "EdDSA"}

func (k jwk) signs(alg string) bool {
	switch {
	case k.Algorithm != "" && k.Algorithm != alg:
		return false
	case k.Type == "RSA":
		return strings.HasPrefix(alg, "RS") || strings.HasPrefix(alg, "PS")
	}
	return curveAlgorithms[k.Curve] == alg
}

// newKeyClient follows no redirect, which could lead away from TLS.
func newKeyClient(timeout time.Duration) *http.Client {
	return &http.Client{
		Timeout:       timeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// fetchKeys returns the signing keys at an address. It skips all others, so
// that one odd key cannot lock everyone out.
func fetchKeys(ctx context.Context, client *http.Client, address string) ([]*signingKey, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	res, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("jwks_url answered with status %d, not 200", res.StatusCode)
	}
	var set struct{ Keys []json.RawMessage }
	switch err := json.NewDecoder(http.MaxBytesReader(nil, res.Body, maxKeySetBytes)).Decode(&set); {
	case err != nil:
		return nil, fmt.Errorf("jwks_url did not answer with a JSON key set of at most %d bytes: %w", maxKeySetBytes, err)
	case set.Keys == nil:
		return nil, errors.New(`the answer from jwks_url has no "keys"; use the provider's JWKS address, not its X.509 or discovery one`)
	case len(set.Keys) > maxKeys:
		return nil, fmt.Errorf("jwks_url lists more than %d keys", maxKeys)
	}
	var keys []*signingKey
	for _, raw := range set.Keys {
		if key, ok := parseKey(ctx, raw); ok {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func parseKey(ctx context.Context, raw json.RawMessage) (*signingKey, bool) {
	var k struct {
		jwk
		Use        string   `json:"use"`
		Operations []string `json:"key_ops"`
	}
	if json.Unmarshal(raw, &k) != nil || k.Use != "" && k.Use != "sig" ||
		len(k.Operations) > 0 && !slices.Contains(k.Operations, "verify") ||
		!slices.ContainsFunc(publicAlgorithms, k.signs) {
		return nil, false
	}
	// Only the public numbers go on: a certificate beside them adds no trust,
	// and one that Go cannot parse would fail the key.
	public, _ := json.Marshal(k.jwk)
	parsed, err := keyfunc.NewJWKJSON(public)
	if err != nil {
		return nil, false
	}
	set, err := parsed.VerificationKeySet(ctx)
	if err != nil || len(set.Keys) != 1 {
		return nil, false
	}
	if key, ok := set.Keys[0].(*rsa.PublicKey); ok && key.N.BitLen() < minRSABits {
		return nil, false
	}
	return &signingKey{jwk: k.jwk, material: set.Keys[0]}, true
}
