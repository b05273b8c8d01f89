package demo

import (
	"context"
	"fmt"
	"math/rand/v2"

	"nearby/api"
	"nearby/internal/geo"
)

// startPlaces scatters invented shops over the city, and shows two searches of them.
func (d *demo) startPlaces(ctx context.Context) error {
	const collection, count = "shops", 400
	kinds := []string{"bakery", "cafe", "grocer", "pickup"}
	r := rand.New(rand.NewPCG(3, 4))
	shops := make([]api.PlaceInput, count)
	for i := range shops {
		at, kind := centre.Offset(geo.Meters(r.NormFloat64()*2000), geo.Meters(r.NormFloat64()*2000)), kinds[i%len(kinds)]
		shops[i] = api.PlaceInput{
			ID: fmt.Sprintf("%03d", i+1), Name: moods[r.IntN(len(moods))] + " " + kind, Lat: float64(at.Lat()), Lon: float64(at.Lon()),
			Attributes: api.PlaceAttributes{"type": kind, "open": r.IntN(4) > 0, "rating": float64(30+r.IntN(21)) / 10},
		}
		if kind == "grocer" {
			shops[i].DeliveryRadiusM = float64(500 * (1 + r.IntN(4)))
		}
	}
	saved, err := d.client(d.token("demo-backend", d.backend.Roles)).PutPlacesWithResponse(ctx, collection, api.PlaceBatch{Places: shops})
	if err != nil {
		return err
	}
	if saved.ApplicationProblemJSONDefault != nil {
		return fmt.Errorf("save the shops: %s", saved.Body)
	}

	shopper := d.client(d.token("demo-shopper", 0))
	for _, show := range []struct {
		title  string
		search api.PlaceSearch
	}{
		{`Open pickup points (places are exact; the collection is "shops"):`, api.PlaceSearch{Where: map[string]any{"type": "pickup", "open": true}}},
		{"Shops that deliver here:", api.PlaceSearch{Delivers: true}},
	} {
		show.search.Lat, show.search.Lon, show.search.Limit = new(float64(centre.Lat())), new(float64(centre.Lon())), new(3)
		found, err := shopper.SearchPlacesWithResponse(ctx, collection, show.search)
		if err != nil {
			return err
		}
		if found.JSON200 == nil {
			return fmt.Errorf("search the shops: %s", found.Body)
		}
		d.printf("%s\n", show.title)
		for _, p := range found.JSON200.Places {
			d.printf("  %-14s %5.0f m\n", p.Name, p.DistanceM)
		}
		d.printf("\n")
	}
	return nil
}
