package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/schollz/progressbar/v3"

	"nearby/internal/geo"
	"nearby/internal/importer"
	"nearby/internal/placefile"
)

// remoteCollection holds the flags of the commands that call a server, with the token in NEARBY_TOKEN.
type remoteCollection struct {
	Collection string    `required:"" help:"The collection." placeholder:"NAME"`
	Server     string    `default:"http://127.0.0.1:8080" help:"The server, which gets the token in NEARBY_TOKEN." placeholder:"URL"`
	Datum      geo.Datum `help:"The file's datum: wgs84, gcj02 or bd09 (default: the server's)." placeholder:"D"`
}

func (r remoteCollection) connect() (*importer.Collection, error) {
	return importer.Connect(r.Server, strings.TrimSpace(os.Getenv("NEARBY_TOKEN")), r.Collection, r.Datum)
}

type importCmd struct {
	File string `arg:"" help:"The file."`
	remoteCollection
	Encoding     string                     `help:"The encoding of text that is not UTF-8, such as gbk or windows-1252." placeholder:"E"`
	Column       map[placefile.Field]string `mapsep:"none" help:"Map id, name, lat, lon or delivery_radius_m to a header, a 1-based column number, or nothing." placeholder:"lat=Y"`
	NoHeader     bool                       `help:"The first row is data. Map columns by number."`
	Sheet        string                     `help:"The workbook's sheet (default: the first)." placeholder:"NAME"`
	Decimal      placefile.Decimal          `enum:",point,comma" default:"" help:"The decimal mark, point or comma, for numbers like 1,234 that could have either." placeholder:"MARK"`
	Text         []string                   `sep:"none" help:"Keep a column as text, whatever it looks like." placeholder:"COLUMN"`
	KeepOutliers bool                       `help:"Accept points at (0, 0), and those that look swapped."`
	DryRun       bool                       `help:"Check the file, and send nothing."`
	AllOrNothing bool                       `aliases:"atomic" help:"Import every row or none, even if a row is bad or a process dies."`
}

// exitRejected is the exit status when some rows were rejected.
const exitRejected = 2

func (i *importCmd) Run(ctx context.Context, k *kong.Context) error {
	counts, err := i.run(ctx, k.Stdout, k.Stderr)
	if err == nil && counts.Rejected > 0 {
		k.Exit(exitRejected)
	}
	return err
}

func (i *importCmd) run(ctx context.Context, out, problems io.Writer) (counts importer.Counts, err error) {
	collection, err := i.connect()
	if err != nil {
		return counts, err
	}
	plan, err := i.check(ctx, out)
	if err != nil {
		return counts, fmt.Errorf("%s: %w", i.File, err)
	}
	defer plan.Close()
	err = plan.Problems(func(at placefile.Location, reason string) { fmt.Fprintf(problems, "%v: %s\n", at, reason) })
	if err != nil {
		return counts, err
	}

	outcome, note := "imported", ""
	switch {
	case i.DryRun:
		outcome, note = "valid", " This was a dry run: nothing was sent."
	case i.AllOrNothing && plan.Rejected > 0:
		outcome, note = "valid", " Nothing was imported, because of --all-or-nothing."
	case i.AllOrNothing:
		err = collection.SendWhole(ctx, plan, progress("sending", plan.Valid))
	default:
		saved, show := 0, progress("sending", plan.Valid)
		if err = collection.Send(ctx, plan, func(rows int) { saved += rows; show(rows) }); err != nil {
			err = fmt.Errorf("%w (%d of %d places are saved; running the import again is safe)", err, saved, plan.Valid)
		}
	}
	if err == nil {
		fmt.Fprintf(out, "%d rows: %d %s, %d repeated, %d rejected.%s\n", plan.Rows, plan.Valid, outcome, plan.Repeated, plan.Rejected, note)
	}
	return plan.Counts, err
}

func (i *importCmd) check(ctx context.Context, out io.Writer) (*importer.Plan, error) {
	info, err := os.Stat(i.File)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it must be a file, not a folder or a pipe, because it is read twice")
	}
	source, err := os.Open(i.File)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer source.Close()
	defer context.AfterFunc(ctx, func() { _ = source.Close() })() // which ends a long read
	file, err := placefile.Open(io.NewSectionReader(source, 0, info.Size()), placefile.Options{
		Encoding: i.Encoding, Columns: i.Column, NoHeader: i.NoHeader, Sheet: i.Sheet,
		Decimal: i.Decimal, Text: i.Text, KeepOutliers: i.KeepOutliers,
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	fmt.Fprint(out, file.Mapping)
	return importer.Check(file, progress("checking", file.Rows))
}

// progress draws a bar, if a terminal is there to show it.
func progress(title string, rows int) importer.Progress {
	if info, err := os.Stderr.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 || rows == 0 {
		return func(int) {}
	}
	bar := progressbar.NewOptions(rows, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(title),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return func(done int) { _ = bar.Add(done) } // a bar that cannot be drawn is no reason to stop
}

type exportCmd struct {
	File string `arg:"" optional:"" help:"The file to write (default: standard output)."`
	remoteCollection
	Format string `help:"csv, tsv or geojson (default: by the file's name, or else csv)." placeholder:"F"`
}

func (e *exportCmd) Run(ctx context.Context, k *kong.Context) error {
	collection, err := e.connect()
	if err != nil {
		return err
	}
	if e.Format == "" {
		e.Format = strings.TrimPrefix(filepath.Ext(e.File), ".")
	}
	write, err := placefile.WriterOf(e.Format)
	if err != nil {
		return err
	}
	count, err := collection.Download(ctx, func(source placefile.Source) error {
		if e.File == "" || e.File == "-" {
			return write(k.Stdout, source)
		}
		return replaceFile(e.File, func(w io.Writer) error { return write(w, source) })
	})
	if err == nil {
		fmt.Fprintf(k.Stderr, "%d places exported.\n", count)
	}
	return err
}

// replaceFile leaves an older file as it was unless the new one is whole.
func replaceFile(path string, write func(io.Writer) error) error {
	draft, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
