package store

import "slices"

// DeleteAll removes the rows with the given keys.
func (t Table[T]) DeleteAll(w Writer, keys [][]byte) error {
	for _, key := range keys {
		if err := t.Delete(w, key); err != nil {
			return err
		}
	}
	return nil
}

// Keys returns the keys in a range, without decoding their rows.
func (t Table[T]) Keys(r Reader, within Range) (keys [][]byte, err error) {
	err = r.Scan(t.Name(), within, func(key, _ []byte) error {
		keys = append(keys, slices.Clone(key))
		return nil
	})
	return keys, err
}

// DeletePrefix removes the rows whose keys start with prefix.
func (t Table[T]) DeletePrefix(w Writer, prefix []byte) error {
	keys, err := t.Keys(w, Range{Prefix: prefix})
	if err != nil {
		return err
	}
	return t.DeleteAll(w, keys)
}
