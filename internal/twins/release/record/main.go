// Command record brings the table of known files up to date with module folders:
//
//	go run ./internal/twins/release/record internal/twins/release/releases.txt MODULE_FOLDER...
//
// It replaces what the table says of the releases that it is given, and keeps the rest.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/twins/release"
)

func main() {
	if err := record(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

func record(args []string) error {
	if len(args) < 2 {
		return errors.New("give the table's path, and then module folders")
	}
	table, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	files := release.Table(table).Files("")
	for _, dir := range args[1:] {
		if files, err = withModule(files, dir); err != nil {
			return fmt.Errorf("cannot record %s: %w", dir, err)
		}
	}
	files = slices.DeleteFunc(files, func(f release.File) bool { return len(f.Versions) == 0 })
	slices.SortFunc(files, func(a, b release.File) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), a.Versions[0].Compare(b.Versions[0]))
	})
	var out strings.Builder
	for _, file := range files {
		out.WriteString(file.String())
	}
	return os.WriteFile(args[0], []byte(out.String()), 0o644)
}

func withModule(files []release.File, dir string) ([]release.File, error) {
	var metadata struct{ Version release.Version }
	text, err := os.ReadFile(filepath.Join(dir, "metadata.json"))
	if err == nil {
		err = json.Unmarshal(text, &metadata)
	}
	if err != nil {
		return nil, err
	}
	lib := os.DirFS(filepath.Join(dir, "lib"))
	err = fs.WalkDir(lib, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !servesTypes(name) {
			return err
		}
		content, err := fs.ReadFile(lib, name)
		if err != nil {
			return err
		}
		code, err := release.CodeDigest(string(content))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		files = withFile(files, release.File{Name: name, Code: code, Text: release.TextDigest(string(content))}, metadata.Version)
		return nil
	})
	return files, err
}

func servesTypes(name string) bool {
	isBelow := func(dir string) bool { return strings.HasPrefix(name, dir) }
	return filepath.Ext(name) == ".rb" && slices.ContainsFunc([]string{"puppet/type/", "puppet/provider/", "puppet/util/"}, isBelow)
}

// withFile records that a release has this text of a file, and no other.
func withFile(files []release.File, file release.File, version release.Version) []release.File {
	at := len(files)
	for i, known := range files {
		if known.Name != file.Name {
			continue
		}
		files[i].Versions = slices.DeleteFunc(known.Versions, func(v release.Version) bool { return v == version })
		if known.Text == file.Text {
			at = i
		}
	}
	if at == len(files) {
		files = append(files, file)
	}
	files[at].Code, files[at].Versions = file.Code, append(files[at].Versions, version)
	slices.SortFunc(files[at].Versions, release.Version.Compare)
	return files
}
