package demo

import (
	"context"

	"nearby/internal/abuse/abusers"
)

// startAbusers does not wait for them to join, since the scraper brings a crowd.
func (d *demo) startAbusers(ctx context.Context) error {
	stage := abusers.Stage{People: d.node.People, Join: d.join, Centre: centre, Scraping: d.node.Config.Abuse.Scraping}
	d.running.Go(func() error {
		for _, enter := range abusers.Cast {
			abuser, err := enter(stage, ctx)
			if err != nil {
				return err
			}
			turn := 0
			d.every(ctx, abuser.Every, func() error { turn++; return abuser.Act(ctx, turn) })
		}
		return nil
	})
	return nil
}
