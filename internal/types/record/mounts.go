package record

import (
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// mounts is what all the mounts of a run need to know.
type mounts struct {
	run *resource.Run
	// text is the kernel's list as it was last read, and mounted has its mount points.
	text    string
	mounted []string
	// files has the catalog's files by each folder above them. It is made when first needed.
	files map[string][]value.Ref
}

// points returns the mount points that are in use now.
func (m *mounts) points() ([]string, error) {
	text, err := os.ReadFile(mountsFile)
	if err != nil || string(text) == m.text {
		return m.mounted, err
	}
	m.text, m.mounted = string(text), nil
	for line := range strings.Lines(m.text) {
		e := parseFstab(line)
		if e != nil {
			m.mounted = append(m.mounted, e.name)
		}
	}
	return m.mounted, nil
}

func (m *mounts) filesBeneath(dir string) []value.Ref {
	if m.files != nil {
		return m.files[dir]
	}
	m.files = map[string][]value.Ref{}
	for _, file := range m.run.Catalog.OfType("file") {
		// A file that waits for a Deferred value may have no instance yet.
		path := file.Decl.Title
		if file.Instance != nil {
			path = file.Instance.Name()
		}
		for above := filepath.Dir(path); filepath.IsAbs(above) && above != "/"; above = filepath.Dir(above) {
			m.files[above] = append(m.files[above], file.Decl.Ref())
		}
	}
	return m.files[dir]
}
