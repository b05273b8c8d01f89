package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nearby/internal/ratelimit"
)

func unchanged(*Config) {}

func write(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "nearby.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func TestTheExampleGivesEverySettingAtItsDefault(t *testing.T) {
	const file = "../../configs/example.yaml"
	c, err := Load(file, unchanged)
	require.NoError(t, err)
	assert.Equal(t, Default(), c)

	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var check func(reflect.Type)
	check = func(section reflect.Type) {
		for field := range section.Fields() {
			if name := field.Tag.Get("yaml"); name != "-" {
				assert.Regexp(t, `\b`+name+`:`, string(text))
			}
			if field.Type.Kind() == reflect.Struct {
				check(field.Type)
			}
		}
	}
	check(reflect.TypeFor[Config]())
}

func TestTheBenchSettingsChangeOnlyLimits(t *testing.T) {
	c, err := Load("../../configs/bench.yaml", unchanged)
	require.NoError(t, err)
	want := Default()
	want.Limits, want.Abuse.ObserveOnly = ratelimit.Unlimited(), true
	want.Server.MaxConnections, want.Server.MaxInFlight, want.Server.MaxRequestsPerSecond = 1e6, 1e6, 1e9
	want.Staff.ReportsPerDay, want.Couriers.MaxLiveShares = 1e9, 1000
	assert.Equal(t, want, c)
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	file := write(t, "\uFEFFdata_dir: here\r\nserver: {listen: 'localhost:1'}\r\npresence: {lifetime: 5m, datum: gcj02}\r\nlimits: {moves: {burst: 7}}\r\n")
	t.Setenv("NEARBY_LISTEN", "localhost:2")
	t.Setenv("NEARBY_PRESENCE_LIFETIME", "6m")
	c, err := Load(file, func(c *Config) { c.Server.Listen = "localhost:3" })
	require.NoError(t, err)
	assert.Equal(t, "localhost:3", c.Server.Listen)
	assert.Equal(t, 6*time.Minute, c.Presence.Lifetime)
	assert.EqualValues(t, "gcj02", c.Presence.Datum)
	assert.Equal(t, ratelimit.Limit{PerMinute: 90, Burst: 7}, c.Limits.Moves)
	assert.Equal(t, filepath.Join(filepath.Dir(file), "here"), c.DataDir)
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	t.Setenv("NEARBY_SECRET", "hunter2")
	t.Setenv("NEARBY_MAX_IN_FLIGHT", "many")
	t.Setenv("NEARBY_VALKEY_URL", "redis://:hunter2@localhost:1")
	_, err := Load(write(t, `
secret: hunter2
server: {lisen: ":80", cors_origins: ["*"]}
privacy: {cell_m: 10}
presence: {lifetime: 0s}
limits: {moves: {burst: 0}}
`), unchanged)
	require.Error(t, err)
	for _, want := range []string{
		"line 2: field secret is not a setting", "line 3: field lisen is not a setting", "server.cors_origins", "cell_m", "presence.lifetime",
		"limits.moves", "NEARBY_SECRET must be", "NEARBY_MAX_IN_FLIGHT", "set both NEARBY_VALKEY_URL",
	} {
		assert.ErrorContains(t, err, want)
	}
	assert.NotContains(t, err.Error(), "hunter2")

	_, err = Load(write(t, "log_level: info\n---\nlog_level: debug\n"), unchanged)
	assert.ErrorContains(t, err, "more than one YAML document")
}

func TestSecretsAreMadeOnceAndKeptPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	fill := func() Config {
		c := Default()
		c.DataDir = dir
		require.NoError(t, c.FillSecret())
		require.NoError(t, c.FillJWTSecret())
		return c
	}
	first := fill()
	assert.Equal(t, first, fill())
	assert.NotEqual(t, first.Secret, first.Auth.LocalSecret)
	assert.Equal(t, strings.TrimSpace(first.Secret), first.Secret)
	info, err := os.Stat(filepath.Join(dir, SecretFile))
	require.NoError(t, err)
	assert.Zero(t, info.Mode().Perm()&0o077)
}
