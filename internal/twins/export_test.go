package twins

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	known "bunraku/internal/twins/release"
)

// FakeReleases returns a modulepath whose modules have a placeholder for each
// Ruby file of releases such as "stdlib 8.5.0", and makes their digests known.
func FakeReleases(t *testing.T, releases ...string) string {
	dir, table := t.TempDir(), digestTable
	types := known.Known
	t.Cleanup(func() { digestTable, known.Known = table, types })
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		for _, release := range releases {
			if strings.HasSuffix(line, " "+release+"\n") {
				path := filepath.Join(dir, fields[2], "lib", fields[1])
				WriteFile(t, path, "# "+line)
				digest, _ := Digest(path)
				digestTable += digest + " " + fields[1] + " " + release + "\n"
				known.Known += known.Table(fields[1] + " placeholder " + known.TextDigest("# "+line) + " " + fields[3] + "\n")
			}
		}
	}
	return dir
}

// WriteFile makes a file and its folders.
func WriteFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
