package httpapi

import (
	"mime"
	"net/http"
	"time"

	"nearby/internal/staff"
)

// SendCSV streams a file, and gives the client patience for each part. If the
// download fails it breaks the connection, so that part of a file never passes
// for the whole; failed hears of that first.
func SendCSV(w http.ResponseWriter, name string, patience time.Duration, download staff.Download, failed func(error)) {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := download(patientWriter{w, patience}); err != nil {
		failed(err)
		panic(http.ErrAbortHandler)
	}
}

type patientWriter struct {
	w        http.ResponseWriter
	patience time.Duration
}

func (p patientWriter) Write(part []byte) (int, error) {
	control := http.NewResponseController(p.w)
	_ = control.SetWriteDeadline(time.Now().Add(p.patience)) // a writer with no deadline needs none put off
	n, err := p.w.Write(part)
	if err != nil {
		return n, err
	}
	return n, control.Flush()
}
