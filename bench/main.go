//go:build linux

// Command bench measures Nearby beside its peers, on loopback, and prints the
// figures as Markdown. Run it from the repository's root on an idle machine with
// at least two cores: the servers get one, and the load another.
package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

var suites = map[string]func(*bench){
	"town": (*bench).town, "city": (*bench).city, "shapes": (*bench).shapes, "world": (*bench).world,
	"places": (*bench).places, "cluster": (*bench).cluster, "routes": (*bench).routes,
	"cores": (*bench).cores, "expiry": (*bench).expiry, "overload": (*bench).overload, "soak": (*bench).soak,
}

// bench is one run.
type bench struct {
	Suites []string `arg:"" optional:"" help:"Which to run, of: ${suites}. The default is all but soak."`

	Scale   float64       `default:"1" help:"Multiplies every population. The targets hold for 1."`
	Round   time.Duration `default:"2s" help:"How long each measurement lasts."`
	Rounds  int           `default:"3" help:"How many times each is taken, in turn with its rivals. The median counts."`
	Soak    time.Duration `default:"15m" help:"How long the soak lasts."`
	Redis   string        `default:"redis-server" help:"The Redis program."`
	Tile38  string        `name:"tile38" help:"The loopback address of an empty Tile38 to measure too." placeholder:"ADDR"`
	PostGIS string        `name:"postgis" help:"The loopback URL of a PostGIS database to measure too." placeholder:"URL"`
	Cities  string        `default:"../shared/data/world_cities.csv" help:"Cities with lat, lon and population columns, for the world."`
	Chart   string        `help:"Write the city's chart to this SVG file." placeholder:"FILE"`
	Profile string        `help:"Write a CPU profile of each Nearby node to this folder." placeholder:"DIR"`

	dir, binary string
	cleanups    []func()
	verdicts    []verdict
}

func main() {
	if role := os.Getenv(roleVariable); role != "" {
		check(playRole(role))
		return
	}
	var b bench
	names := slices.Sorted(maps.Keys(suites))
	command := kong.Parse(&b, kong.Name("bench"), kong.Vars{"suites": strings.Join(names, ", ")})
	if len(b.Suites) == 0 {
		b.Suites = slices.DeleteFunc(names, func(name string) bool { return name == "soak" })
	}
	for _, name := range b.Suites {
		if suites[name] == nil {
			command.Fatalf("there is no suite %q", name)
		}
	}
	if !b.run() {
		os.Exit(1)
	}
}

// run reports whether every target was met.
func (b *bench) run() bool {
	b.dir = must(os.MkdirTemp("", "nearby-bench-"))
	defer os.RemoveAll(b.dir)
	b.binary = filepath.Join(b.dir, "nearby")
	build := exec.Command("go", "build", "-o", b.binary, "./cmd/nearby")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	for _, name := range b.Suites {
		b.scope(func() { suites[name](b) })
	}
	return b.printVerdicts()
}

// scope stops whatever was started within it, even after a failure.
func (b *bench) scope(work func()) {
	outer := b.cleanups
	b.cleanups = nil
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		b.cleanups = outer
		debug.FreeOSMemory()
	}()
	work()
}

func (b *bench) later(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) scaled(n int) int { return max(200, int(float64(n)*b.Scale)) }

// check ends the run at the first failure: a figure taken after one would mean nothing.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, time.Now().Format(time.TimeOnly)+" "+format+"\n", args...)
}
