package valkey

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/fault"
	"nearby/internal/ratelimit"
	"nearby/internal/testkit/servers"
)

func (d *deployment) refusal() error {
	client, err := Open(d.tb.Context(), d.config, d.keys, quiet)
	if err == nil {
		return client.Close()
	}
	return err
}

func selfSigned(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}), 0o600))
	return certFile, keyFile
}

func TestTLSAndAuthentication(t *testing.T) {
	cert, key := selfSigned(t)
	port, err := servers.FreePort()
	require.NoError(t, err)
	servers.NewValkey(t, "--tls-port", strconv.Itoa(port), "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no",
		"--requirepass", "hunter2", "--user", "nearby", "on", ">p@ss/word", "~nb*", "&nb*", "+@all", "-@dangerous", "+info", "+config|get")
	url := func(user string) string { return fmt.Sprintf("rediss://%s127.0.0.1:%d", user, port) }

	d := deploy(t, url(":hunter2@"))
	require.ErrorContains(t, d.refusal(), "certificate")
	d.config.CAFile = cert
	for _, user := range []string{":hunter2@", "nearby:p%40ss%2Fword@"} {
		d.config.URL = url(user)
		n := d.node()
		d.add(n, memberAt(1, paris))
		assert.Len(t, nearest(t, n, paris, 1000, start), 1)
		assert.NoError(t, n.client.Check(t.Context()))
	}
	for user, want := range map[string]string{"": "NOAUTH", ":hunter3@": "WRONGPASS", "nearby:p@ss/hunter@": "percent-encode", ":hunter%@": "percent-encode"} {
		d.config.URL = url(user)
		err := d.refusal()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	err := Config{URL: "redis://localhost", CAFile: "ca.pem"}.Validate()
	for _, want := range []string{"rediss://", "valkey.timeout", "valkey.profile_cache_mb"} {
		assert.ErrorContains(t, err, want)
	}
	assert.NoError(t, DefaultConfig().Validate())
}

func TestAServerThatWritesToDiskIsRefused(t *testing.T) {
	for fix, args := range map[string][]string{`save ""`: {"--save", "60", "1"}, "appendonly no": {"--appendonly", "yes"}} {
		d := deploy(t, servers.NewValkey(t, args...).URL())
		require.ErrorIs(t, d.refusal(), ErrPersistent)
		assert.ErrorContains(t, d.refusal(), fix)
		d.config.AllowPersistence = true
		assert.NoError(t, d.refusal())
	}
}

func TestAReplicaThatWritesToDiskStopsServiceUntilItIsPutRight(t *testing.T) {
	ctx, primary := t.Context(), servers.NewValkey(t, "--repl-diskless-sync-delay", "0")
	n := deploy(t, primary.URL()).node()
	replica := servers.NewValkey(t, append([]string{"--replicaof"}, strings.Split(primary.Addr(), ":")...)...)
	require.Eventually(t, func() bool { return n.client.Inspect(ctx) != nil }, 10*time.Second, 20*time.Millisecond)
	assert.ErrorContains(t, n.client.Inspect(ctx), replica.Addr()+" would write people's cloaked points to disk; set repl-diskless-load swapdb")
	assert.Equal(t, fault.Unavailable, fault.From(n.Put(ctx, memberAt(1, paris), start)).Kind)
	assert.Error(t, n.client.Check(ctx))

	_, err := replica.Do(ctx, "CONFIG", "SET", "repl-diskless-load", "swapdb")
	require.NoError(t, err)
	require.NoError(t, n.client.Inspect(ctx))
	assert.NoError(t, n.Put(ctx, memberAt(1, paris), start))
}

func TestAServerThatWasCaughtIsNotClearedByItsSilence(t *testing.T) {
	ctx, server := t.Context(), servers.NewValkey(t)
	n := deploy(t, server.URL()).node()
	tell := func(words ...string) {
		_, err := server.Do(ctx, words...)
		require.NoError(t, err)
	}
	tell("CONFIG", "SET", "save", "3600 1000000")
	require.ErrorIs(t, n.client.Inspect(ctx), ErrPersistent)
	for _, withheld := range []string{"-config|get", "-info"} {
		tell("ACL", "SETUSER", "default", withheld)
		assert.ErrorIs(t, n.client.Inspect(ctx), ErrPersistent, withheld)
	}

	tell("ACL", "SETUSER", "default", "+@all")
	tell("CONFIG", "SET", "save", "")
	assert.NoError(t, n.client.Inspect(ctx))
}

func TestAClustersReplicaThatWritesToDiskIsRefused(t *testing.T) {
	replica := servers.SharedCluster(t).Servers[5]
	save := func(rule string) {
		_, err := replica.Do(t.Context(), "CONFIG", "SET", "save", rule)
		require.NoError(t, err)
	}
	save("3600 1000000")
	defer save("")
	assert.ErrorContains(t, onCluster(t).refusal(), replica.Addr())
}

func TestTheServerSeesNothingThatNamesOrLinksAPerson(t *testing.T) {
	ctx, d := t.Context(), deploy(t, servers.NewValkey(t, "--rdbcompression", "no").URL())
	n, m := d.node(), memberAt(1, paris)
	m.Space.Pool, m.Profile.Revision, m.Profile.Tags, m.Profile.Card = 0x1122334455667788, 0x0102030405060708, []string{"chess"}, []byte(`{"hobby":"x"}`)
	dump := func() (all string) {
		for _, key := range n.stored(t) {
			value, err := n.wire.Do(ctx, n.wire.B().Dump().Key(key).Build()).ToString()
			require.NoError(t, err)
			life, err := n.wire.Do(ctx, n.wire.B().Pttl().Key(key).Build()).AsInt64()
			require.NoError(t, err)
			assert.Positive(t, life, "every key expires")
			all += key + value
		}
		return all
	}
	d.add(n, m)
	require.NoError(t, n.limiter.Spend(ctx, m.ID, start, ratelimit.Request))
	seen, who := dump(), aliasOf(n.aliases, m.ID)
	assert.Contains(t, seen, string(who[:]))
	assert.Contains(t, seen, string(appendPoint(nil, m.At.Hash().Bits())))
	for _, secret := range []string{string(m.ID[:]), m.ID.String(), "subject", "chess", "hobby"} {
		assert.NotContains(t, seen, secret)
	}
	for _, secret := range []uint64{uint64(m.Space.Pool), m.Profile.Revision, uint64(m.Profile.Mask()), math.Float64bits(float64(m.Fix.Reveal().Lat()))} {
		assert.NotContains(t, seen, string(order.AppendUint64(nil, secret)))
	}

	require.NoError(t, n.wire.Do(ctx, n.wire.B().Flushall().Build()).Error())
	couriers := n.client.NewSet("couriers", n.limiter, n.profiles)
	require.NoError(t, couriers.Put(ctx, m, start))
	assert.NotContains(t, dump(), string(who[:]))
	assert.Empty(t, nearest(t, n, paris, 1000, start))
}
