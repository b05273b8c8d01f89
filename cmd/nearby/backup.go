package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"nearby/internal/app"
	"nearby/internal/backup"
	"nearby/internal/config"
)

type backupCmd struct {
	File string `arg:"" help:"The file to write."`
	settings
}

func (b *backupCmd) Run(ctx context.Context) error {
	c, err := b.load()
	if err != nil {
		return err
	}
	if err := app.Backup(ctx, c, b.File, time.Now()); err != nil {
		return err
	}
	_, err = fmt.Printf("Saved and verified %s.\n\nTHE SECRET IS NOT IN THE BACKUP, and nothing can be restored without it.\n"+
		"Keep a copy of NEARBY_SECRET, or else of %s, apart from your backups.\n", b.File, filepath.Join(c.DataDir, config.SecretFile))
	return err
}

type restoreCmd struct {
	File string `arg:"" help:"The backup."`
	settings
}

var withoutLaterStore = map[backup.Found]string{
	backup.Nothing:   "There was no store here",
	backup.Damaged:   "The store here was damaged",
	backup.Unrelated: "The store here was not a later state of the backup's",
}

func (r *restoreCmd) Run(ctx context.Context) error {
	c, err := r.load()
	if err != nil {
		return err
	}
	done, err := app.Restore(ctx, c, r.File, time.Now)
	if err != nil {
		return err
	}
	fmt.Printf("Restored the backup of %s to %s.\n", done.TakenAt.Format(time.RFC3339), c.StorePath())
	if done.Found == backup.Later {
		fmt.Println("Places are as they were then. Every later withdrawal, erasure, block and other protection was kept,\n" +
			"with the notices, the ledger, the cases and the audit log. Consents given since were ended.")
	} else {
		fmt.Printf("%s, so it is not known who has withdrawn since.\nEveryone must consent again, and every share has ended.\n"+
			"Repeat any later erasures, suspensions and notices from your app's own records.\n", withoutLaterStore[done.Found])
	}
	_, err = fmt.Printf("\nPeople who stay erased: %d\nPeople who stay withdrawn: %d\nPeople whose protections were merged: %d\nPeople who must consent again: %d\n",
		done.Erased, done.Withdrawn, done.Protected, done.AskedAgain)
	return err
}
