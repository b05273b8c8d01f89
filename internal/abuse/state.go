package abuse

import (
	"encoding/binary"
	"time"
)

// State is what is remembered of one person. The zero value is nothing.
type State struct{ expires uint32 }

// Expires returns when the state is of no more use.
func (s *State) Expires() time.Time { return time.Unix(int64(s.expires), 0) }

// AppendBinary implements encoding.BinaryAppender.
func (s *State) AppendBinary(dst []byte) ([]byte, error) {
	return binary.Append(dst, binary.LittleEndian, s.expires)
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (s *State) UnmarshalBinary(data []byte) error {
	_, err := binary.Decode(data, binary.LittleEndian, &s.expires)
	return err
}
