// Command nearby runs the server and its tools.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"nearby/internal/config"
)

// version is stamped in by the release build.
var version = "development"

type commands struct {
	Serve   serveCmd   `cmd:"" help:"Run the server."`
	Demo    demoCmd    `cmd:"" help:"Run the server with a simulated city, in a temporary folder."`
	Token   tokenCmd   `cmd:"" help:"Print a token from the local issuer."`
	Audit   auditCmd   `cmd:"" help:"Measure how well the privacy settings protect positions."`
	Import  importCmd  `cmd:"" help:"Load places from a CSV, TSV, xlsx or GeoJSON file, through a running server."`
	Export  exportCmd  `cmd:"" help:"Save a collection of places as CSV, TSV or GeoJSON."`
	Backup  backupCmd  `cmd:"" help:"Save the embedded store to a file, whether or not the server is running."`
	Restore restoreCmd `cmd:"" help:"Restore a stopped server's store from a backup, keeping later withdrawals, erasures and blocks."`
	Copy    copyCmd    `cmd:"" name:"copy-to-postgres" help:"Copy a stopped server's embedded store into the empty database at NEARBY_POSTGRES_URL."`

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(new(commands), kong.Name("nearby"), kong.Vars{"version": version},
		kong.Description("People nearby, without anyone's position."), kong.BindTo(ctx, (*context.Context)(nil)))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "nearby:", err)
		os.Exit(1)
	}
}

// settings holds the flags of each command that reads the configuration.
type settings struct {
	Config string `help:"A YAML file of settings." placeholder:"FILE" env:"NEARBY_CONFIG"`
	Data   string `help:"The data folder (default: nearby-data)." placeholder:"DIR"`
}

func (s settings) load(overrides ...func(*config.Config)) (config.Config, error) {
	return config.Load(s.Config, func(c *config.Config) {
		if s.Data != "" {
			c.DataDir = s.Data
		}
		for _, override := range overrides {
			override(c)
		}
	})
}
