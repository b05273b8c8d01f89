package geo

import "nearby/internal/fault"

// Unit is a unit of length. The zero value means that none was named, and
// stands for metres.
type Unit string

// Length returns the length of one unit. It refuses a name that it does not know.
func (u Unit) Length() (Meters, error) {
	switch u {
	case "", "m":
		return 1, nil
	case "km":
		return 1000, nil
	case "mi":
		return 1609.344, nil
	case "ft":
		return 0.3048, nil
	}
	return 0, fault.Field("unit", "must be m, km, mi or ft")
}
