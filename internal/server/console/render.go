package console

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"bunraku/internal/query"
)

//go:embed templates static
var files embed.FS

// pages has each page's template by its name. They are parsed at the first request, so that no command pays for them.
var pages = sync.OnceValue(func() map[string]*template.Template {
	frame := template.Must(template.New("frame").Funcs(functions()).ParseFS(files, "templates/frame.html", "templates/parts.html"))
	names, _ := fs.Glob(files, "templates/*.html") // The pattern is valid.
	all := map[string]*template.Template{}
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(frame.Clone()).ParseFS(files, name))
	}
	return all
})

// staticLink has a checksum of the file, so that browsers may keep that for good.
func staticLink(name string) (string, error) {
	content, err := files.ReadFile("static/" + name)
	return fmt.Sprintf("/static/%s?v=%x", name, crc32.ChecksumIEEE(content)), err
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "static/"+path.Base(r.PathValue("file")))
}

// page is what a template is given.
type page[T any] struct {
	*request
	Title string
	View  T
}

func render[T any](r *request, name, title string, view T) error {
	return renderStatus(r, http.StatusOK, name, title, view)
}

func renderStatus[T any](r *request, status int, name, title string, view T) error {
	var out bytes.Buffer
	if err := pages()[name].ExecuteTemplate(&out, "frame", page[T]{r, title, view}); err != nil {
		return err
	}
	r.send(status, "text/html; charset=utf-8", out.Bytes())
	return nil
}

func (r *request) send(status int, contentType string, body []byte) {
	r.w.Header().Set("Content-Type", contentType)
	r.w.WriteHeader(status)
	_, _ = r.w.Write(body) // A browser that has gone needs no answer.
}

// problem is an error that the user is shown, with what to do next.
type problem struct {
	status           int
	Heading, Message string
}

func (p problem) Error() string { return p.Message }

func notFound(format string, args ...any) error {
	return problem{http.StatusNotFound, "Not found", fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return problem{http.StatusBadRequest, "This address needs mending", fmt.Sprintf(format, args...)}
}

func (r *request) showError(err error) {
	shown, isProblem := errors.AsType[problem](err)
	_, isOfQuery := errors.AsType[*query.Error](err)
	switch {
	case isProblem:
	case r.ctx.Err() != nil:
		shown = problem{http.StatusServiceUnavailable, "That took too long", "The database did not answer within query_timeout. Choose an environment or a filter, or try again."}
	case isOfQuery:
		shown = problem{http.StatusBadRequest, "The fleet cannot be asked that", err.Error()}
	default:
		r.Log.Error("cannot show a page of the console", "path", r.Path(), "error", err)
		shown = problem{http.StatusInternalServerError, "Something went wrong", "The server's log has the cause. Reload the page to try again."}
	}
	r.Environments = nil
	if err := renderStatus(r, shown.status, "error", shown.Heading, shown); err != nil {
		http.Error(r.w, shown.Message, shown.status)
	}
}
