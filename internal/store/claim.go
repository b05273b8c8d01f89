package store

import (
	"context"
	"errors"
)

// claims holds the values that a store is tied to for life.
const claims Table[string] = "store_claims"

// ErrPartialCopy means that the store is the target of a Copy that did not finish.
var ErrPartialCopy = errors.New("this store holds an unfinished copy of another; run the copy again")

// Claim ties the store to value under name: the first call records it, and a
// later call with another value returns mismatch. Every server claims its store
// before it serves, so this is also where an unfinished copy is refused.
func Claim(ctx context.Context, db DB, name, value string, mismatch error) error {
	return db.Update(ctx, func(w Writer) error {
		_, partial, err := copying.Get(w, copyKey)
		if err != nil {
			return err
		}
		if partial {
			return ErrPartialCopy
		}
		held, found, err := claims.Get(w, []byte(name))
		switch {
		case err != nil:
			return err
		case !found:
			return claims.Put(w, []byte(name), value)
		case held != value:
			return mismatch
		}
		return nil
	})
}
