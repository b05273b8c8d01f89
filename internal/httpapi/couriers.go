package httpapi

// CouriersDeps is what the couriers routes call.
type CouriersDeps struct{}
