package tidy

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
)

func TestTidyChoosesByAgeSizeAndName(t *testing.T) {
	dir := t.TempDir()
	old := time.Now().Add(-49 * time.Hour)
	for _, err := range []error{
		os.Mkdir(dir+"/sub", 0o755), os.WriteFile(dir+"/sub/.a.log", nil, 0o644), os.WriteFile(dir+"/big", make([]byte, 1024), 0o644),
		os.WriteFile(dir+"/old.log", nil, 0o644), os.Chtimes(dir+"/old.log", time.Now(), old),
		os.Chtimes(dir+"/big", old, time.Now()),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		want       string
		attributes []any
	}{
		{"", nil},
		{"/sub/.a.log /old.log", []any{"recurse", "inf", "matches", "*.log"}},
		{"/old.log /big", []any{"recurse", 1}},
		{"", []any{"recurse", true, "age", "2"}},
		{"/old.log /big", []any{"recurse", true, "age", "48hours", "type", "mtime", "size", "1"}},
		{"/sub/.a.log /sub", []any{"path", dir + "/sub", "recurse", true, "rmdirs", true}},
		{"/old.log", []any{"recurse", true, "rmdirs", true, "matches", []string{"sub", "old.log"}}},
		{"/old.log /big", []any{"recurse", 1, "rmdirs", true}},
		{"Invalid age unit 'months'", []any{"recurse", true, "age", "0months"}},
		{"Invalid age unit 'M'", []any{"recurse", true, "age", "0M"}},
		{"Invalid size unit 'blocks'", []any{"recurse", true, "size", "0blocks"}},
		{"/big", []any{"recurse", true, "backup", ".log"}},
		{"such as '30d'", []any{"age", 30}},
		{"Invalid age unit 'y'", []any{"age", "1y"}},
		{"Invalid tidy size 1.5m", []any{"size", "1.5m"}},
		{"can't use matches", []any{"matches", "*"}},
		{"exceeds the limit of 1", []any{"recurse", true, "max_files", 1}},
	} {
		var generated []resource.Generated
		r, err := resourcetest.New(t, New).Declare(dir, c.attributes...)
		if err == nil {
			generated, err = r.(resource.Generator).Generate()
		}
		if err == nil {
			_, err = r.Read()
		}
		var paths []string
		for _, g := range generated {
			paths = append(paths, strings.TrimPrefix(g.Decl.Title, dir))
		}
		if got := strings.Join(paths, " "); got != c.want && (c.want == "" || !strings.Contains(fmt.Sprint(err), c.want)) || c.want == "" && err != nil {
			t.Errorf("%v: got %q, %v", c.attributes, got, err)
		}
	}
}
