package safety

import (
	"encoding/binary"
	"time"

	"nearby/internal/person"
	"nearby/internal/store"
)

// sentReport is the reporter's own side of a report. It is kept for every report
// and holds nothing of whom it was about, not even the text, so it neither tells
// whether they exist nor has to change when they are erased.
type sentReport struct {
	Reason Reason    `json:"reason"`
	At     time.Time `json:"at"`
}

// sentReports is keyed by reporter, then by time, then by the report's number in its quota.
const sentReports = store.Table[sentReport]("reports_sent")

func noteSent(w store.Writer, by person.ID, number int, report sentReport) error {
	return sentReports.Put(w, binary.BigEndian.AppendUint32(store.AppendTime(by[:], report.At), uint32(number)), report)
}

func forgetSent(w store.Writer, by person.ID) error {
	keys, err := sentReports.Keys(w, store.Range{Prefix: by[:]})
	if err != nil {
		return err
	}
	return sentReports.DeleteAll(w, keys)
}
