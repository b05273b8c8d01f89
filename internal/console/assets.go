package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
)

//go:embed static templates
var files embed.FS

// asset is a file of static/. Its address holds its hash, so browsers may keep it.
type asset struct{ name, address string }

var assets = func() map[string]asset {
	all := map[string]asset{}
	names, _ := fs.Glob(files, "static/*") // the pattern is valid, and the files are in the binary
	for _, name := range names {
		content, _ := files.ReadFile(name)
		sum := sha256.Sum256(content)
		all[path.Base(name)] = asset{name, fmt.Sprintf("%s%s?v=%x", root, name, sum[:6])}
	}
	return all
}()

func (a asset) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.RequestURI() == a.address {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, a.name)
}

// pages holds each page's template by name, inside the layout. They are parsed on
// first use, so that a node whose console is never opened does not hold them.
var pages = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(formats).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	all := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/pages/*.html")
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return all
})
