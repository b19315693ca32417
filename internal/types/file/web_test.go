package file

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bunraku/internal/download"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/source"
)

// webBench retries without waiting, and counts the downloads.
func webBench(t *testing.T, serve http.HandlerFunc) (b *bench, url string, gets *atomic.Int64) {
	gets = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			gets.Add(1)
		}
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	b = newBench(t, "f=old")
	run := b.Run
	b.Harness = resourcetest.New(t, func(run *resource.Run) resource.Type {
		typ := newType(run)
		typ.web = source.Web(sync.OnceValues(func() (*download.Client, error) {
			return download.New(download.Options{Retry: download.Policy{Attempts: 2}})
		}))
		return typ
	})
	b.Run.Settings, b.Run.Environment = run.Settings, run.Environment
	return b, server.URL + "/f", gets
}

func TestWebSourceConvergesWhateverTheServerTells(t *testing.T) {
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	for header, c := range map[string]struct {
		text string
		gets int64
	}{
		"X-Nothing":         {"", 2},
		"Last-Modified":     {tomorrow, 1},
		"X-Checksum-Sha256": {checksum.SHA256.Of("new").Value, 1},
		"Content-MD5":       {"Iq9kXRhZy1ym2gxITx836g==", 1},
	} {
		b, url, gets := webBench(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(header, c.text)
			fmt.Fprint(w, "new")
		})
		if b.MustApply(b.at("f"), "source", url); gets.Load() != c.gets {
			t.Errorf("%s: two runs made %d downloads", header, gets.Load())
		}
		b.MustApply(b.at("g"), "source", url)
		b.wantTree(".", "f=new", "g=new")
	}
}

func TestAnEditedFileIsNotTakenForCurrentByItsDate(t *testing.T) {
	b, url, gets := webBench(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Last-Modified", "Sat, 01 Jan 2000 00:00:00 GMT")
		fmt.Fprint(w, "new")
	})
	for _, name := range []string{"f", "g"} {
		b.MustApply(b.at(name), "source", url)
	}
	if b.wantTree(".", "f=new", "g=new"); gets.Load() != 2 {
		t.Errorf("four runs made %d downloads", gets.Load())
	}
}

func TestAnETagIsTrustedOnlyWhereItProvesRight(t *testing.T) {
	for etag, downloads := range map[string]int64{
		`"` + checksum.SHA1.Of("new").Value + `"`: 1, `W/"` + checksum.MD5.Of("new").Value + `"`: 2, `"` + checksum.MD5.Of("id").Value + `"`: 2,
	} {
		for _, name := range []string{"f", "missing"} {
			b, url, gets := webBench(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("ETag", etag)
				fmt.Fprint(w, "new")
			})
			if b.MustApply(b.at(name), "source", url, "checksum", "etag"); gets.Load() != downloads {
				t.Errorf("%s: two runs made %d downloads of %s", etag, gets.Load(), name)
			}
		}
	}
}

func TestFailedDownloadLeavesTheOldFile(t *testing.T) {
	for want, serve := range map[string]http.HandlerFunc{
		"Could not retrieve information": http.NotFound,
		"404 Not Found": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				http.NotFound(w, r)
			}
		},
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		},
		"did not match desired checksum": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Checksum-Sha256", checksum.SHA256.Of("image").Value)
			fmt.Fprint(w, "<html>")
		},
	} {
		b, url, _ := webBench(t, serve)
		b.wantError(want, "f", "source", url)
		b.wantError(want, "new", "source", url)
		b.wantTree(".", "f=old")
	}
}

func TestFailedComparisonNamesNoContent(t *testing.T) {
	b, url, _ := webBench(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "1") })
	f, err := b.Declare(b.at("f"), "source", url)
	b.must(err)
	s, err := f.Read()
	b.must(err)
	if change, err := s.Compare("content"); err == nil || change == nil || change.To.String() != "unknown" {
		t.Errorf("got %+v, %v", change, err)
	}
}

func TestBrokenTransferStartsAgain(t *testing.T) {
	var broken atomic.Bool
	b, url, _ := webBench(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			w.WriteHeader(http.StatusMethodNotAllowed)
		} else if w.Header().Set("Content-Length", "5"); broken.Swap(!broken.Load()) {
			fmt.Fprint(w, "wh")
		} else {
			fmt.Fprint(w, "whole")
		}
	})
	b.MustApply(b.at("new"), "source", url)
	b.wantTree(".", "f=old", "new=whole")
}

func TestPinnedChecksumSparesTheServer(t *testing.T) {
	b, url, _ := webBench(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") })
	b.MustApply(b.at("f"), "source", url, "checksum_value", checksum.SHA256.Of("old").Value)
}
