// Package e2e tests the whole server through its API, on every backend.
package e2e
