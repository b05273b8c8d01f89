package httpapi

import (
	"nearby/internal/safety"
	"nearby/internal/staff"
)

// AdminDeps is what the admin routes call.
type AdminDeps struct {
	Staff  *staff.Service
	Safety *safety.Desk
}
