package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"nearby/internal/auditlog"
	"nearby/internal/geo"
	"nearby/internal/person"
)

var english = message.NewPrinter(language.English)

// formats are the functions of templates. Each returns plain text, to be escaped.
var formats = template.FuncMap{
	"asset":    func(name string) string { return assets[name].address },
	"join":     strings.Join,
	"count":    func(n any) string { return english.Sprintf("%d", n) },
	"share":    func(f float64) string { return fmt.Sprintf("%.1f%%", 100*f) },
	"metres":   func(m geo.Meters) string { return english.Sprintf("%.0f\u00a0m", float64(m)) },
	"date":     func(t time.Time) string { return t.UTC().Format("2 Jan 2006") },
	"card":     card,
	"ids":      ids,
	"ago":      ago,
	"label":    func(name any) string { return label(fmt.Sprint(name)) },
	"deed":     func(a auditlog.Action) string { return cmp.Or(deeds[a], string(a)) },
	"sentence": func(text string) string { return capital(text) + "." },
}

// label turns a name such as impossible_travel into words.
func label(name string) string { return capital(strings.ReplaceAll(name, "_", " ")) }

// card returns a person's card without the escapes that storing it added.
func card(raw json.RawMessage) string {
	var value any
	var text strings.Builder
	decoder, encoder := json.NewDecoder(bytes.NewReader(raw)), json.NewEncoder(&text)
	decoder.UseNumber()
	encoder.SetEscapeHTML(false)
	if decoder.Decode(&value) != nil || encoder.Encode(value) != nil {
		return string(raw)
	}
	return strings.TrimSpace(text.String())
}

// ids returns a list as one piece of text, since a page can name thousands.
func ids(all []person.ID) string {
	var text []byte
	for _, id := range all {
		text = append(id.Append(text), ' ')
	}
	return string(text)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func ago(now, then time.Time) string {
	const day = 24 * time.Hour
	switch d := now.Sub(then); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d h ago", d/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", d/day)
	}
}

var deeds = map[auditlog.Action]string{
	auditlog.ListSignals:   "Listed signals",
	auditlog.ListCases:     "Listed cases",
	auditlog.ReadCase:      "Read a case",
	auditlog.DismissCase:   "Dismissed a case",
	auditlog.ActionCase:    "Closed a case as actioned",
	auditlog.ReopenCase:    "Reopened a case",
	auditlog.LookUp:        "Looked up",
	auditlog.ReadPerson:    "Read a profile",
	auditlog.ReadTimeline:  "Read a timeline",
	auditlog.Explain:       "Asked why someone is not seen",
	auditlog.Suspend:       "Suspended",
	auditlog.Unsuspend:     "Lifted a suspension",
	auditlog.Hide:          "Hid quietly",
	auditlog.Unhide:        "Stopped hiding",
	auditlog.Export:        "Exported data",
	auditlog.Erase:         "Erased",
	auditlog.ReadConsents:  "Read consents",
	auditlog.Withdraw:      "Withdrew a consent",
	auditlog.PublishNotice: "Published a notice",
	auditlog.ExportLedger:  "Exported the ledger",
	auditlog.ListAudit:     "Read the audit log",
	auditlog.VerifyAudit:   "Verified the audit log",
	auditlog.Compact:       "Compacted the store",
	auditlog.PutPlaces:     "Saved places",
	auditlog.DeletePlace:   "Deleted a place",
	auditlog.DropPlaces:    "Deleted a collection",
	auditlog.ImportPlaces:  "Imported places",
}
