package httpapi

// PlacesDeps is what the places routes call.
type PlacesDeps struct{}
