package task

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
)

// moduleWith returns a module m whose tasks folder has some empty files, and metadata for the task a.
func moduleWith(t *testing.T, files, metadata string) Modules {
	dir := t.TempDir()
	contents := map[string]string{"a.json": metadata}
	for _, name := range strings.Fields(files) {
		contents[name] = ""
	}
	for name, content := range contents {
		path := filepath.Join(dir, "tasks", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Modules{"m": dir}
}

func TestOnlySomeFilesAreTasks(t *testing.T) {
	names, err := moduleWith(t, "a.sh a.sh~ init.rb bare notes.md x.conf Upper.sh 1st.sh sub/b.sh .hidden", "").Names()
	if err != nil || strings.Join(names, " ") != "m m::a m::bare" {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestMetadataMayBeSavedOnWindows(t *testing.T) {
	found, err := moduleWith(t, "a.sh", "\uFEFF{\r\n\"description\": \"d\", \"typo\": 1\r\n}").Find("m::a")
	if err != nil || found.Description != "d" || len(found.Warnings) != 1 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestFaultsOfATaskAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"", `{}`, "metadata but no executable"},
		{"a.sh a.rb", `{}`, "must list implementations"},
		{"a.sh", `{"private": "yes"}`, "private cannot be a JSON string"},
		{"a.sh", `{"input_method": "argv"}`, "input_method must be"},
		{"a.sh", "{\n,", "line: 2"},
		{"a.sh", `{"parameters": {"Bad": {}}}`, "must be lower-case"},
		{"a.sh", `{"parameters": {"p": {"type": "Enum["}}}`, "the type of its parameter p"},
		{"a.sh", `{"implementations": [{"name": "../a.sh"}]}`, "must be that of a file in tasks/"},
		{"a.sh", `{"files": ["m/manifests/init.pp"]}`, "must be in a module's files"},
		{"a.sh", `{"files": ["m/files/../../x"]}`, "must not have '..'"},
		{"a.sh", `{"files": ["helper/files/x"]}`, "there is no module helper"},
		{"a.sh", `{"files": ["m/files/x"]}`, "there is no file"},
	} {
		found, err := moduleWith(t, c[0], c[1]).Find("m::a")
		if err == nil {
			_, err = found.Bind(Arguments{}, nil)
		}
		if err == nil {
			_, _, err = found.Layout(found.Choose(nil, false))
		}
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gave %v, not %q", c[1], err, c[2])
		}
	}
}

func TestAnEmptyListOfParametersAllowsNone(t *testing.T) {
	for metadata, allowed := range map[string]bool{`{}`: true, `{"parameters": {}}`: false} {
		found, err := moduleWith(t, "a.sh", metadata).Find("m::a")
		if err != nil {
			t.Fatal(err)
		}
		_, err = found.Bind(Arguments{Words: []string{"x=1"}}, nil)
		if (err == nil) != allowed {
			t.Errorf("%s gave %v", metadata, err)
		}
	}
}

func FuzzASensitiveParameterIsNeverShown(f *testing.F) {
	f.Add(`{"parameters": {"p": {"type": "Enum[a]", "sensitive": true}}}`)
	f.Add(`{"parameters": {"p": {"sensitive": true, "default": [1]}, "q": null}, "implementations": [{"name": "a"}]}`)
	f.Fuzz(func(t *testing.T, metadata string) {
		found := &Task{Name: "m"}
		err := found.parseMetadata(&diag.Source{Text: metadata})
		if err != nil || len(found.Parameters) == 0 || !found.Parameters[0].Sensitive || strings.Contains(metadata, "planted") {
			return
		}
		bound, err := found.Bind(Arguments{Words: []string{found.Parameters[0].Name + "=planted"}}, nil)
		if err != nil && strings.Contains(err.Error(), "planted") || err == nil && strings.Contains(bound.String(), "planted") {
			t.Fatalf("got %v, %v", bound, err)
		}
	})
}
