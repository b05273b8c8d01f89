package console

import (
	"mime"
	"net/http"
	"time"
)

// download is a reply that the browser saves.
type download struct{ w http.ResponseWriter }

func (v *visit) download(name, mediaType string) download {
	v.w.Header().Set("Content-Type", mediaType)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	return download{v.w}
}

// Write lets a large file outlast the server's timeout, so long as it keeps moving.
func (d download) Write(p []byte) (int, error) {
	_ = http.NewResponseController(d.w).SetWriteDeadline(time.Now().Add(time.Minute)) // if it cannot, the usual timeout holds
	return d.w.Write(p)
}
