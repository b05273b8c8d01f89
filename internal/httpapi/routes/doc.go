// Package routes holds the Echo routes that are generated from api/openapi.yaml.
package routes
