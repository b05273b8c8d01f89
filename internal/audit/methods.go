package audit

// Method is one way of locating a person.
type Method struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// Probing methods query the server. The others watch for a year, and call the cloak directly.
	Probing bool `json:"probing"`
	// Floor is the least median error that passes, in metres. A method with
	// none is measured and published, but the cloak makes no promise against it.
	Floor float64 `json:"floor_m,omitempty"`
}

// vigil is a method that watches for a year.
type vigil struct {
	Method
	habit habit
	knows knowledge
	// naive limits the stalker to the plain mean.
	naive bool
}

// bestAtHome is the method whose figures stand for a scheme.
const bestAtHome = "flicker"

var vigils = []vigil{
	{naive: true, Method: Method{ID: "averaging", Name: "Average of a year of nights", Floor: 200,
		Description: "Takes the mean of the points published on 365 nights at home."}},
	{Method: Method{ID: bestAtHome, Name: "Cell-edge flicker, best estimator", Floor: 200,
		Description: "Uses how often each point appears on those nights, as fix errors carry the person over cell edges."}},
	{knows: farPlaces, Method: Method{ID: "known_places", Name: "Ten known places", Floor: 120,
		Description: "Also meets the person at ten places 3 to 15 km from home, and compares each with the point published."}},
	{habit: sixWalks, Method: Method{ID: "six_walks", Name: "Six regular walks", Floor: 195,
		Description: "Watches the nights, and six straight walks of 300 to 1,000 m from home, eight times each, at a fix a minute."}},
	{habit: sixWalks, knows: farPlaces, Method: Method{ID: "six_walks_known_places", Name: "Six walks, ten known places", Floor: 95,
		Description: "Has both the six walks and the ten places."}},
	{habit: sixWalks, knows: commute, Method: Method{ID: "six_walks_commute", Name: "Six walks, known commute",
		Description: "Has the six walks, and the true position every 100 m of a 10 km ride that starts 1 km from home."}},
	{habit: sixWalks, knows: nearPlaces, Method: Method{ID: "six_walks_near_places", Name: "Six walks, ten places near home",
		Description: "Has the six walks, and meets the person at ten places only 300 m to 2 km from home."}},
	{habit: hundredWalks, Method: Method{ID: "hundred_walks", Name: "100 walks",
		Description: "Watches the nights, and 100 walks in all directions."}},
	{habit: hundredWalks, knows: farPlaces, Method: Method{ID: "hundred_walks_known_places", Name: "100 walks, ten known places",
		Description: "Has the 100 walks and the ten places 3 to 15 km from home."}},
	{habit: hundredWalks, knows: nearPlaces, Method: Method{ID: "hundred_walks_near_places", Name: "100 walks, ten places near home",
		Description: "Has the 100 walks and the ten places 300 m to 2 km from home."}},
	{habit: straightRides, Method: Method{ID: "straight_rides", Name: "20 straight rides",
		Description: "Watches the nights, and traces back 20 dead straight rides of about 6 km from home, in all directions."}},
	{habit: twoAccounts, Method: Method{ID: "two_accounts", Name: "Two accounts in one home",
		Description: "Watches the nights of two accounts that are known to share a home."}},
}
