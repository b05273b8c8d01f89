package httpapi

// AdminDeps is what the admin routes call.
type AdminDeps struct{}
