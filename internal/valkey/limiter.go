package valkey

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	driver "github.com/valkey-io/valkey-go"

	"nearby/internal/person"
	"nearby/internal/privacy"
	"nearby/internal/ratelimit"
)

// A person's key holds doubles: how much of each allowance is used, when that was
// so, and until when they are tightened. Times are in microseconds. The script is
// given the time, the kinds to spend, and perhaps a new end for the tightening.
// It returns nothing, or the kind that ran out and by how much.
const luaSpend = `
local n, now, kinds = %d, ARGV[1] + 0, ARGV[2]
local rate, burst, tightCost, format = {%s}, {%s}, {%s}, '<%s'
local held = redis.call('GET', KEYS[1])
local s = held and {struct.unpack(format, held)} or {%s}
local elapsed = now - s[n + 1]
if elapsed > 0 then
	s[n + 1] = now
	for k = 1, n do
		local used = s[k] - elapsed * rate[k]
		s[k] = used > 0 and used or 0
	end
end
if ARGV[3] then s[n + 2] = ARGV[3] + 0 end
local tight, refusal = s[n + 2] - now, false
for i = 1, #kinds do
	local k = kinds:byte(i) + 1
	local used = s[k] + (tight > 0 and tightCost[k] or 1)
	if used > burst[k] + 1e-9 then
		refusal = (k - 1) .. ' ' .. (used - burst[k])
		break
	end
	s[k] = used
end
local life = tight
for k = 1, n do
	if s[k] > life * rate[k] then life = s[k] / rate[k] end
end
redis.call('SET', KEYS[1], struct.pack(format, unpack(s, 1, n + 2)), 'EX', life < 60e6 and '120' or math.ceil(life / 1e6) + 60)
return refusal
`

// Limiter is the ratelimit.Limiter of a whole cluster.
type Limiter struct {
	client  *Client
	config  ratelimit.Config
	aliases *privacy.Hasher
	script  *script
}

var _ ratelimit.Limiter = (*Limiter)(nil)

// NewLimiter returns a limiter. Its keys expire once their allowances are full.
func (c *Client) NewLimiter(config ratelimit.Config) *Limiter {
	var rates, bursts, costs strings.Builder
	for k := range ratelimit.NumKinds {
		fmt.Fprintf(&rates, "%g,", config.Of(k).PerMinute/float64(time.Minute.Microseconds()))
		fmt.Fprintf(&bursts, "%d,", config.Of(k).Burst)
		fmt.Fprintf(&costs, "%d,", config.Cost(k, true))
	}
	const n = int(ratelimit.NumKinds)
	source := fmt.Sprintf(luaSpend, n, &rates, &bursts, &costs, strings.Repeat("d", n+2), strings.Repeat("0,", n+2))
	// With the aliases of the set named people, a search begins on a single shard.
	return &Limiter{client: c, config: config, aliases: c.aliases("people"), script: newScript(source)}
}

// Spend implements ratelimit.Limiter.
func (l *Limiter) Spend(ctx context.Context, id person.ID, now time.Time, kinds ...ratelimit.Kind) error {
	results, err := l.client.do(ctx, l.spend(id, now, kinds))
	if err != nil {
		return err
	}
	return l.refusal(&results[0])
}

// Tighten implements ratelimit.Limiter.
func (l *Limiter) Tighten(ctx context.Context, id person.ID, now time.Time, period time.Duration) error {
	call := l.spend(id, now, nil)
	call.words = append(call.words, strconv.FormatInt(now.Add(period).UnixMicro(), 10))
	_, err := l.client.do(ctx, call)
	return err
}

func (l *Limiter) spend(id person.ID, now time.Time, kinds []ratelimit.Kind) command {
	who, list := aliasOf(l.aliases, id), make([]byte, 0, ratelimit.NumKinds)
	for _, k := range kinds {
		list = append(list, byte(k))
	}
	key := l.client.key(strconv.Itoa(who.bucket()), "l"+string(who[:]))
	return l.script.call(1, key, strconv.FormatInt(now.UnixMicro(), 10), string(list))
}

func (l *Limiter) refusal(result *driver.ValkeyResult) error {
	text := textOf(result)
	if text == "" {
		return nil
	}
	var kind ratelimit.Kind
	var short float64
	if _, err := fmt.Sscan(text, &kind, &short); err != nil {
		return unavailable(err)
	}
	return l.config.Refusal(kind, short)
}
