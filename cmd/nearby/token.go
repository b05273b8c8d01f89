package main

import (
	"errors"
	"fmt"
	"time"

	"nearby/internal/authz"
	"nearby/internal/person"
)

type tokenCmd struct {
	settings
	Subject  string        `required:"" help:"Whom the token is for." placeholder:"S"`
	Role     []string      `help:"A role: service, privacy, safety or admin. With none, the token is a person's." placeholder:"R"`
	Pool     string        `help:"The pool that the person is in."`
	Lifetime time.Duration `default:"24h" help:"How long the token works."`
}

func (t *tokenCmd) Run() error {
	c, err := t.load()
	if err != nil {
		return err
	}
	if !c.Auth.LocalEnabled() {
		return errors.New("the local issuer is off; set auth.local to true to use it beside an identity provider")
	}
	roles, err := authz.ParseRoles(t.Role...)
	if err != nil {
		return err
	}
	if err := c.FillJWTSecret(); err != nil {
		return err
	}
	grant := authz.Grant{Subject: t.Subject, Roles: roles, Pool: person.Pool(t.Pool), Lifetime: t.Lifetime}
	token, err := authz.Issue(c.Auth.LocalSecret, grant, time.Now())
	if err == nil {
		_, err = fmt.Println(token)
	}
	return err
}
