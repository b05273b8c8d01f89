// Package valkey keeps what the nodes of a cluster share and may lose: presence,
// limits, abuse evidence and fan-out. It runs on Valkey, or Redis 7 and later,
// single or Cluster. The server sees aliases, cloaked points and sealed values,
// and nobody's safety rests on it keeping a write.
package valkey

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	driver "github.com/valkey-io/valkey-go"

	"nearby/internal/fault"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

// backstop is how long a key outlives its use. Answers go by the caller's clock;
// the server's own only frees what no node is left to sweep.
const backstop = time.Minute

// layout must change with the form of any key or value, so that a node never meets keys that it cannot read.
const layout = "2"

// Client is one node's connection.
type Client struct {
	conn    driver.Client
	options driver.ClientOption
	config  Config
	keys    *privacy.Keys
	log     *slog.Logger
	// prefix keeps apart the deployments that share a server.
	prefix string
	// refusal is set while a server is known to write to disk.
	refusal atomic.Pointer[error]
	// reports holds, by address, what each server last said of itself.
	reports    map[string]report
	inspecting sync.Mutex
	timeouts   timeouts
}

// Open connects, and refuses servers that write to disk unless that is allowed.
func Open(ctx context.Context, config Config, keys *privacy.Keys, log *slog.Logger) (*Client, error) {
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	conn, err := driver.NewClient(options)
	if err != nil {
		return nil, fmt.Errorf("connect to Valkey: %w", err)
	}
	sum := keys.Hasher("valkey namespace").Sum([]byte(layout))
	c := &Client{conn: conn, options: options, config: config, keys: keys, log: log, prefix: "nb" + hex.EncodeToString(sum[:5])}
	c.reports = map[string]report{}
	unsure, err := c.inspect(ctx)
	if err != nil {
		conn.Close()
		return nil, err
	}
	if unsure != nil {
		log.Warn("could not confirm that Valkey keeps nothing on disk", "error", unsure)
	}
	return c, nil
}

// Close ends the connection.
func (c *Client) Close() error {
	c.conn.Close()
	return nil
}

// Check fails unless every shard takes writes. It probes slots that are spread
// widely enough to meet each of some dozens of shards.
func (c *Client) Check(ctx context.Context) error {
	probes := make([]command, 128)
	for i := range probes {
		probes[i] = plain("DEL", c.key(strconv.Itoa(i), "probe"))
	}
	_, err := c.do(ctx, probes...)
	return err
}

// key returns a key. Those with the same tag are on one shard.
func (c *Client) key(tag, name string) string { return c.prefix + "{" + tag + "}" + name }

// buckets is how many groups people are kept in. Each is on one shard.
const buckets = 1024

// alias stands for a person in one use. Without the secret it cannot be linked
// to their id, or to their alias in another use.
type alias [12]byte

func (c *Client) aliases(use string) *privacy.Hasher { return c.keys.Hasher("valkey alias/" + use) }

func aliasOf(h *privacy.Hasher, id person.ID) alias {
	sum := h.Sum(id[:])
	return alias(sum[:len(alias{})])
}

func (a alias) bucket() int { return (int(a[0])<<8 | int(a[1])) % buckets }

// script is Lua that the server runs as one step.
type script struct{ source, sha string }

func newScript(source string) *script {
	sum := sha1.Sum([]byte(source))
	return &script{source, hex.EncodeToString(sum[:])}
}

// command is a call of a script, or of the named command. Its words begin with
// its keys, which have one tag.
type command struct {
	name   string
	script *script
	keys   int
	words  []string
}

func plain(name string, keyAndArgs ...string) command {
	return command{name: name, keys: 1, words: keyAndArgs}
}

func (s *script) call(keys int, keysAndArgs ...string) command {
	return command{script: s, keys: keys, words: keysAndArgs}
}

func (m *command) build(b driver.Builder, withSource bool) driver.Completed {
	keys, args := m.words[:m.keys], m.words[m.keys:]
	switch {
	case m.script == nil:
		return b.Arbitrary(m.name).Keys(keys...).Args(args...).Build()
	case withSource:
		return b.Eval().Script(m.script.source).Numkeys(int64(m.keys)).Key(keys...).Arg(args...).Build()
	}
	return b.Evalsha().Sha1(m.script.sha).Numkeys(int64(m.keys)).Key(keys...).Arg(args...).Build()
}

// do sends commands together, in one round trip, and fails if any does. They
// may take effect in any order.
func (c *Client) do(ctx context.Context, commands ...command) ([]driver.ValkeyResult, error) {
	if refusal := c.refusal.Load(); refusal != nil {
		return nil, unavailable(*refusal)
	}
	if err := ctx.Err(); err != nil {
		return nil, unavailable(err)
	}
	limit := c.timeouts.get(c.config.Timeout)
	if ends, ok := ctx.Deadline(); !ok || ends.After(limit.ends) {
		ctx = limit
	}
	results := c.send(ctx, commands, false)
	var unknown []command
	for i := range results {
		if lacksScript(&results[i]) {
			unknown = append(unknown, commands[i])
		}
	}
	again := c.send(ctx, unknown, true)
	for i := range results {
		if len(again) > 0 && lacksScript(&results[i]) {
			results[i], again = again[0], again[1:]
		}
		if err := results[i].Error(); err != nil && !driver.IsValkeyNil(err) {
			return nil, unavailable(err)
		}
	}
	return results, nil
}

func (c *Client) send(ctx context.Context, commands []command, withSource bool) []driver.ValkeyResult {
	switch len(commands) {
	case 0:
		return nil
	case 1:
		return []driver.ValkeyResult{c.conn.Do(ctx, commands[0].build(c.conn.B(), withSource))}
	}
	built := make([]driver.Completed, len(commands))
	for i := range commands {
		built[i] = commands[i].build(c.conn.B(), withSource)
	}
	return c.conn.DoMulti(ctx, built...)
}

func lacksScript(r *driver.ValkeyResult) bool {
	refusal, ok := driver.IsValkeyErr(r.Error())
	return ok && refusal.IsNoScript()
}

// text is do for one command whose reply is a string, or nil for "".
func (c *Client) text(ctx context.Context, one command) (string, error) {
	results, err := c.do(ctx, one)
	if err != nil {
		return "", err
	}
	return textOf(&results[0]), nil
}

func textOf(r *driver.ValkeyResult) string {
	text, _ := r.ToString() // do has seen every error but a nil reply
	return text
}

func isNil(r *driver.ValkeyResult) bool { return driver.IsValkeyNil(r.Error()) }

func unavailable(cause error) error {
	// A server's refusal can quote a key or an argument, and so name a cell.
	if refusal, ok := driver.IsValkeyErr(cause); ok {
		text := refusal.Error()
		if end := strings.IndexAny(text, "'`{"); end >= 0 {
			text = text[:end]
		}
		cause = errors.New(text)
	}
	return fault.Outage("cluster_unavailable", "the shared state cannot be reached; try again", cause)
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// ttl returns the backstop for a key that is of use for so long.
func ttl(useful time.Duration) string {
	return strconv.FormatInt((max(useful, 0) + backstop).Milliseconds(), 10)
}

// luaKeep defines keep(key, ms), which has a key live at least that long. It
// overshoots, so that a busy key seldom needs the write.
const luaKeep = `
local function keep(key, ms)
	if redis.call('PTTL', key) < ms + 0 then redis.call('PEXPIRE', key, ms + 10000) end
end
`
