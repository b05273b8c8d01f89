package main

import (
	"context"
	"errors"
	"fmt"

	"nearby/internal/app"
	"nearby/internal/config"
)

type copyCmd struct{ settings }

func (cmd *copyCmd) Run(ctx context.Context) error {
	var url string
	c, err := cmd.load(func(c *config.Config) { url, c.PostgresURL, c.Valkey.URL, c.Valkey.CAFile = c.PostgresURL, "", "", "" })
	if err != nil {
		return err
	}
	if url == "" {
		return errors.New("set NEARBY_POSTGRES_URL to the database to copy into")
	}
	if err := app.CopyToPostgres(ctx, c, url); err != nil {
		return err
	}
	_, err = fmt.Printf("Copied %s. Start each node with the same NEARBY_SECRET and NEARBY_JWT_SECRET;\n"+
		"if the server generated them, they are the files %s and %s in %s.\n", c.StorePath(), config.SecretFile, config.JWTSecretFile, c.DataDir)
	return err
}
