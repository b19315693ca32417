package client

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"bunraku/internal/value"
)

func TestOnlyWhatTheServerAsksForIsRepeated(t *testing.T) {
	f := startServer(t)
	c := f.client()
	var bodies atomic.Int32
	f.handle("PUT "+api+"report/busy", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if string(body) == "{}" && bodies.Add(1) == 1 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	f.must(c.SendReport(t.Context(), Node{Name: "busy"}, []byte("{}")))
	if bodies.Load() != 2 {
		t.Errorf("the whole report came %d times", bodies.Load())
	}
	f.handle("PUT "+api+"report/moved", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/status/v1/simple/server", http.StatusFound)
	})
	f.failed(c.SendReport(t.Context(), Node{Name: "moved"}, []byte("{}")), "Error 302 on SERVER")
	f.handle("POST /pdb/query/v4", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message": "no such entity"}`, http.StatusBadRequest)
	})
	_, err := c.Query(t.Context(), value.String("x {}"))
	if err == nil || err.Error() != "no such entity" {
		t.Errorf("got %v", err)
	}
}

func digestOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func TestAMirrorTakesOnlyWhatWasListedAndFollowsNoLink(t *testing.T) {
	f := startServer(t)
	files := f.client().Files("production")
	dir, outside := t.TempDir(), t.TempDir()
	f.must(os.Symlink(outside, dir+"/sub"), os.WriteFile(dir+"/stale", nil, 0o644))
	f.failed(files.Mirror(t.Context(), "puppet:///plugins", dir, false), "Could not retrieve information")

	f.say("GET "+api+"file_metadatas/plugins", `[{"relative_path": ".", "type": "directory"}, {"relative_path": "sub", "type": "directory"},
		{"relative_path": "sub/a+b", "type": "file", "mode": 2559, "checksum": {"type": "sha256", "value": "{sha256}`+digestOf("right")+`"}}]`)
	f.say("GET "+api+"file_content/plugins/sub/a+b", "wrong")
	f.failed(files.Mirror(t.Context(), "puppet:///plugins", dir, false), "the server sent content with the checksum")
	_, err := os.Stat(dir + "/sub/a+b")
	f.failed(err, "no such file")

	f.say("GET "+api+"file_content/plugins/sub/a+b", "right")
	for _, c := range []struct {
		keepModes bool
		want      os.FileMode
	}{{false, 0o644}, {true, 0o755}} {
		f.must(files.Mirror(t.Context(), "puppet:///plugins", dir, c.keepModes))
		info, err := os.Stat(dir + "/sub/a+b")
		f.must(err)
		if info.Mode() != c.want {
			t.Errorf("the mode is %s, not %s", info.Mode(), c.want)
		}
	}
	escaped, _ := filepath.Glob(outside + "/*")
	kept, _ := filepath.Glob(dir + "/*")
	if len(escaped) != 0 || len(kept) != 1 {
		t.Errorf("wrote %q outside, and kept %q", escaped, kept)
	}
}

func TestABucketIsSentWhatItLacksAndIsNotTakenOnTrust(t *testing.T) {
	f := startServer(t)
	bucket := f.client().Buckets(t.Context(), "production")("", "")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	path, route := dir+"/file", api+"file_bucket_file/sha256/"+digestOf("content")
	f.must(err, os.WriteFile(path, []byte("content"), 0o600))
	_, err = bucket.Backup(path)
	f.failed(err, "Could not back up")

	f.handle("PUT "+route+"/"+path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if string(body) != "content" {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	digest, err := bucket.Backup(path)
	f.must(err)
	f.say("GET "+route, "changed")
	f.failed(bucket.Copy(new(strings.Builder), digest), "the server sent content with the checksum")
}
