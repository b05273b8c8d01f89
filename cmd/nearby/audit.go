package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"

	"nearby/internal/audit"
)

type auditCmd struct {
	Config  string `help:"A YAML file of settings. Only its privacy section is used." placeholder:"FILE" env:"NEARBY_CONFIG"`
	Homes   int    `default:"5000" help:"How many homes to watch for a year, at each of three latitudes."`
	Targets int    `default:"40" help:"How many people to probe through the API, at each latitude."`
	Seed    uint64 `default:"1" help:"Decides the simulated people."`
	JSON    string `default:"nearby-audit.json" help:"Where to write the figures (default: ${default}). Empty writes none." placeholder:"FILE"`
	HTML    string `default:"nearby-audit.html" help:"Where to write the report (default: ${default}). Empty writes none." placeholder:"FILE"`
}

func (a *auditCmd) Run(ctx context.Context) error {
	c, err := settings{Config: a.Config}.load()
	if err != nil {
		return err
	}
	for _, path := range []string{a.JSON, a.HTML} {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("there is no folder for %s: %w", path, err)
		}
	}
	report, err := audit.Run(ctx, audit.Options{Privacy: c.Privacy, Homes: a.Homes, Targets: a.Targets, Seed: a.Seed, Progress: auditProgress})
	if err != nil {
		return err
	}
	err = errors.Join(report.WriteTable(os.Stdout), saveReport(a.JSON, report.WriteJSON), saveReport(a.HTML, report.WriteHTML))
	if !report.Passed {
		return errors.Join(err, errors.New("the audit failed"))
	}
	return err
}

// auditProgress draws a bar on a terminal, and prints a line for each stage elsewhere.
func auditProgress(stage string, steps int) func() {
	if info, err := os.Stderr.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		fmt.Fprintln(os.Stderr, stage)
		return func() {}
	}
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(stage),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) } // a bar that cannot be drawn is no reason to stop
}

func saveReport(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if err := os.WriteFile(path, content.Bytes(), 0o644); err != nil {
		return err
	}
	_, err := fmt.Println("Wrote", path)
	return err
}
