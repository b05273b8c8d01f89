package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/caarlos0/env/v11"
	"go.yaml.in/yaml/v3"
)

// Load returns the defaults, overridden by the file if one is named, then by the
// environment, then by override. It reports every problem at once.
func Load(file string, override func(*Config)) (Config, error) {
	c := Default()
	var problems []error
	if file != "" {
		problems = append(problems, c.readFile(file))
	}
	problems = append(problems, c.readEnvironment())
	override(&c)
	if err := errors.Join(append(problems, c.Validate())...); err != nil {
		return Config{}, fmt.Errorf("the settings are not valid:\n%w", err)
	}
	return c, nil
}

// goNames matches the parts of the decoder's errors that mean nothing to an operator.
var goNames = regexp.MustCompile(`not found in type \S+`)

func (c *Config) readFile(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	dataDir := c.DataDir
	c.DataDir = ""
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err = decoder.Decode(c); err == nil && !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		err = errors.New("there is more than one YAML document")
	}
	paths := []*string{&c.DataDir, &c.Server.TLSCert, &c.Server.TLSKey, &c.Valkey.CAFile}
	for i := range c.Privacy.Areas {
		paths = append(paths, &c.Privacy.Areas[i].File)
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(file), *path)
		}
	}
	if c.DataDir == "" {
		c.DataDir = dataDir
	}
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s: %s", file, goNames.ReplaceAllString(err.Error(), "is not a setting"))
}

// readEnvironment takes one variable at a time, so that an error can name it.
func (c *Config) readEnvironment() (problems error) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "NEARBY_") {
			continue
		}
		err := env.ParseWithOptions(c, env.Options{Prefix: "NEARBY_", Environment: map[string]string{name: value}})
		if all, ok := errors.AsType[env.AggregateError](err); ok {
			if parse, ok := errors.AsType[env.ParseError](all.Errors[0]); ok {
				err = parse.Err
			}
			problems = errors.Join(problems, fmt.Errorf("%s: %w", name, err))
		}
	}
	return problems
}
