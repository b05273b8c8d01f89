package valkey

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"time"

	"nearby/internal/abuse"
	"nearby/internal/person"
	"nearby/internal/privacy"
)

// Key: a state. Arguments: the stamp expected, and unless the state is to go, its
// value and life. It returns nil, or else what is there instead.
var stateScript = newScript(`
local held = redis.call('GET', KEYS[1]) or ''
if held:sub(-16) ~= ARGV[1] then return held end
if ARGV[2] then redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) else redis.call('DEL', KEYS[1]) end`)

// States is the abuse.States of a whole cluster.
type States struct {
	client  *Client
	aliases *privacy.Hasher
	sealer  *privacy.Sealer
}

var _ abuse.States = (*States)(nil)

// NewStates returns the store of abuse evidence. Each key expires with its state.
func (c *Client) NewStates() *States {
	return &States{c, c.aliases("abuse"), c.keys.Sealer("valkey abuse")}
}

func (s *States) key(id person.ID) string {
	who := aliasOf(s.aliases, id)
	return s.client.key(strconv.Itoa(who.bucket()), "a"+string(who[:]))
}

// Update implements abuse.States.
func (s *States) Update(ctx context.Context, ids []person.ID, now time.Time, change func(i int, s *abuse.State)) error {
	keys, commands, pending := make([]string, len(ids)), make([]command, len(ids)), make([]int, len(ids))
	for i, id := range ids {
		keys[i], pending[i] = s.key(id), i
		commands[i] = plain("GET", keys[i])
	}
	// A read, and a write that lost a race, both give the value to work from.
	for attempt := 0; len(pending) > 0; attempt++ {
		if attempt > maxAttempts {
			return unavailable(errContended)
		}
		results, err := s.client.do(ctx, commands...)
		if err != nil {
			return err
		}
		sent := pending
		commands, pending = commands[:0], pending[:0]
		for n, i := range sent {
			if attempt > 0 && isNil(&results[n]) {
				continue
			}
			write, err := s.rewrite(keys[i], textOf(&results[n]), now, func(state *abuse.State) { change(i, state) })
			if err != nil {
				return err
			}
			if write.words != nil {
				commands, pending = append(commands, write), append(pending, i)
			}
		}
	}
	return nil
}

// rewrite returns the command, if one is needed, that applies change to a stored value.
func (s *States) rewrite(key, sealed string, now time.Time, change func(*abuse.State)) (write command, err error) {
	var state abuse.State
	before, err := s.sealer.Open(nil, []byte(sealed), []byte(key))
	if err != nil || state.UnmarshalBinary(before) != nil || !state.Expires().After(now) {
		state = abuse.State{}
	}
	change(&state)
	life := state.Expires().Sub(now)
	if life <= 0 {
		if sealed != "" {
			write = stateScript.call(1, key, stampOf(sealed))
		}
		return write, nil
	}
	after, err := state.AppendBinary(nil)
	if err == nil && !bytes.Equal(before, after) {
		value := string(s.sealer.Seal(nil, after, []byte(key)))
		write = stateScript.call(1, key, stampOf(sealed), value, strconv.FormatInt(max(life, time.Second).Milliseconds(), 10))
	}
	return write, err
}

// Delete implements abuse.States.
func (s *States) Delete(ctx context.Context, id person.ID) error {
	_, err := s.client.do(ctx, plain("DEL", s.key(id)))
	return err
}

var errContended = errors.New("too many writes of one person at once")
