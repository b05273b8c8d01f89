// Package api holds Nearby's OpenAPI description, and the types and Go client
// that are generated from it.
package api

import (
	"context"
	_ "embed" // for Spec
	"net/http"
)

//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -config client.cfg.yaml openapi.yaml
//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -config routes.cfg.yaml openapi.yaml

// Spec is the OpenAPI description, as YAML.
//
//go:embed openapi.yaml
var Spec []byte

// The headers with which the app's backend acts for a person.
const (
	HeaderSubject = "Nearby-Subject"
	HeaderIssuer  = "Nearby-Issuer"
	HeaderPool    = "Nearby-Pool"
)

// Bearer sends a token. Give it to one call, or to WithRequestEditorFn for all.
func Bearer(token string) RequestEditorFn { return header("Authorization", "Bearer "+token) }

// ActingFor makes a call with a service token on behalf of a person.
func ActingFor(subject string) RequestEditorFn { return header(HeaderSubject, subject) }

func header(name, value string) RequestEditorFn {
	return func(_ context.Context, r *http.Request) error {
		r.Header.Set(name, value)
		return nil
	}
}
