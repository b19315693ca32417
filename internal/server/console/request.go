package console

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/store"
)

// request is one request. Templates see what it exports.
type request struct {
	*Console
	w      http.ResponseWriter
	http   *http.Request
	ctx    context.Context
	params url.Values
	now    time.Time

	// Login has no name until the request is let in, and no ID if a proxy did that.
	Login store.Login
	// Env is the chosen environment, or empty for all. Environments is set on the pages that offer the choice.
	Env          string
	Environments []string
}

func (c *Console) handle(serve func(*request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, hr *http.Request) {
		ctx, cancel := context.WithTimeout(hr.Context(), c.Limits.Timeout)
		defer cancel()
		r := &request{Console: c, w: w, http: hr, ctx: ctx, params: hr.URL.Query(), now: c.Now()}
		r.Env = r.Param("env")
		if err := serve(r); err != nil {
			r.showError(err)
		}
	}
}

// Param returns a parameter of the URL, in a form that both databases take.
func (r *request) Param(name string) string {
	return strings.TrimSpace(rawjson.Clean(r.params.Get(name)))
}

// pathValue is Param, for a part of the path.
func (r *request) pathValue(name string) string { return rawjson.Clean(r.http.PathValue(name)) }

// Params returns the values of a parameter that may be repeated, each once and without empty ones.
func (r *request) Params(name string) []string {
	var values []string
	for _, v := range r.params[name] {
		v = strings.TrimSpace(rawjson.Clean(v))
		if v != "" && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// In reports whether the page is at a path, or beneath it.
func (r *request) In(path string) bool {
	return r.http.URL.Path == path || strings.HasPrefix(r.http.URL.Path, path+"/")
}

// Path returns the page's own, without its parameters.
func (r *request) Path() string { return r.http.URL.EscapedPath() }

// link lays pairs of names and values over some parameters. An empty value removes its name.
func link(path string, params url.Values, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		params.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(params, func(_ string, values []string) bool { return strings.Join(values, "") == "" })
	return strings.TrimSuffix(path+"?"+params.Encode(), "?")
}

// Link returns the address of another page, in the same environment.
func (r *request) Link(path string, pairs ...string) string {
	return link(path, url.Values{"env": {r.Env}}, pairs...)
}

// With returns the address of this view's first page, with some parameters changed.
func (r *request) With(pairs ...string) string {
	return link(r.Path(), maps.Clone(r.params), append([]string{"page", ""}, pairs...)...)
}

// Without is With, for removing one value of a parameter.
func (r *request) Without(name, unwanted string) string {
	params := maps.Clone(r.params)
	params[name] = slices.DeleteFunc(r.Params(name), func(v string) bool { return v == unwanted })
	return link(r.Path(), params, "page", "")
}

// pager is one page of a list.
type pager struct {
	// First and Last count from 1. Total is 0 if it is not known.
	First, Last, Total int
	Previous, Next     string
	number, size       int
}

// maxPage keeps an offset far from overflowing.
const maxPage = 1_000_000

func (r *request) pager(size int) pager {
	number, _ := strconv.Atoi(r.Param("page")) // What is no number is the first page.
	return pager{number: min(max(number, 1), maxPage), size: size}
}

func (p *pager) offset() int { return (p.number - 1) * p.size }

// fill notes how many rows the page has, and whether more follow.
func (p *pager) fill(r *request, rows int, more bool) {
	p.First, p.Last = p.offset()+1, p.offset()+rows
	if p.number > 1 {
		p.Previous = r.With("page", strconv.Itoa(p.number-1))
	}
	if more {
		p.Next = r.With("page", strconv.Itoa(p.number+1))
	}
}

// pageOf returns the wanted page of a whole list.
func pageOf[T any](r *request, all []T, size int) ([]T, pager) {
	p := r.pager(size)
	p.Total = len(all)
	rows := all[min(p.offset(), len(all)):min(p.offset()+size, len(all))]
	p.fill(r, len(rows), p.offset()+size < len(all))
	return rows, p
}

// fetchPage asks for one row more than a page has, which tells whether another follows without a count of all.
func fetchPage[T any](r *request, size int, fetch func(limit, offset int) ([]T, error)) ([]T, pager, error) {
	p := r.pager(size)
	rows, err := fetch(size+1, p.offset())
	shown := min(len(rows), size)
	p.fill(r, shown, len(rows) > size)
	return rows[:shown], p, err
}
