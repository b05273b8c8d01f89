package abuse

import (
	"fmt"

	"nearby/internal/geo"
)

// Evidence is written here and nowhere else. It gives counts, whole minutes, and
// the order of magnitude of a person's own jump.

func travelEvidence(t tally, limit Threshold, latest geo.Meters, now second) string {
	length := "under 10 km"
	switch {
	case latest > 1000_000:
		length = "over 1,000 km"
	case latest > 100_000:
		length = "over 100 km"
	case latest > 10_000:
		length = "over 10 km"
	}
	return fmt.Sprintf("Moved impossibly fast %s %s. The latest jump was %s. Accuracy and the cloak have been allowed for.",
		times(t.events), within(t.until, limit, now), length)
}

func probingEvidence(t tally, limit Threshold, withdrewAt, now second) string {
	text := fmt.Sprintf("Hopped to another spot and searched from there %s %s. That is how someone narrows down where another person is.",
		times(t.events), within(t.until, limit, now))
	if withdrewAt != 0 && now.since(withdrewAt) < seconds(limit.Window) {
		text += " They also withdrew consent and gave it again, which hides a hop and was counted as one; they may not have moved."
	}
	return text
}

func circlingEvidence(r *ring, limit Threshold, now second) string {
	return fmt.Sprintf("One of %d accounts that hopped about and found the same person from several sides, %s %s. "+
		"The target is the likeliest of those whom they surrounded, and may be a bystander.",
		len(r.accounts()), times(uint16(r.sightings)), within(r.until, limit, now))
}

func scrapingEvidence(until second, limit Threshold, now second) string {
	return fmt.Sprintf("Was shown about %d different people %s. That is how someone copies the list.", limit.Count, within(until, limit, now))
}

func mockedEvidence(t tally, limit Threshold, now second) string {
	return fmt.Sprintf("The phone marked its position as simulated %s %s. Location-faking apps cause this, and so do external GPS receivers.",
		times(t.events), within(t.until, limit, now))
}

func times(n uint16) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}

// within says how long a window that closes at until has been open.
func within(until second, limit Threshold, now second) string {
	if open := (now + seconds(limit.Window)).since(until); open > 60 {
		return fmt.Sprintf("within %d minutes", (open+59)/60)
	}
	return "within a minute"
}
