package forge

import (
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/host"
)

// checksumsName is the file in which Puppet's tools expect the MD5 sum of each of a module's files.
const checksumsName = "checksums.json"

// errNoRecord is wrapped for a module that cannot be told from a changed one.
var errNoRecord = errors.New("nothing records what it was installed with")

// sumsIn returns the sum of each file in a module, but for those that tools keep there.
func sumsIn(dir string) (map[string]string, error) {
	sums := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != checksumsName && name != receiptName {
			sums[name] = md5In(dir, name)
		}
		return err
	})
	return sums, err
}

// recordSums lists every file of a staged module, as most releases list only some, or none.
func recordSums(dir string) error {
	sums, err := sumsIn(dir)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(sums, "", "  ")
	if err != nil {
		return err
	}
	return host.WriteFile(filepath.Join(dir, checksumsName), append(text, '\n'), host.WriteOptions{Mode: new(uint32(0o644))})
}

// checkUnchanged fails if files were changed, added or removed since the module was installed.
func (m *Module) checkUnchanged(hint string) error {
	changed, err := m.changedFiles()
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", &diag.Error{Message: m.Dir + " may have local changes", Hint: hint}, err)
	case len(changed) > 0:
		return &diag.Error{Message: fmt.Sprintf("%s has local changes in %q", m.Dir, changed), Hint: hint}
	}
	return nil
}

func (m *Module) changedFiles() ([]string, error) {
	synced, err := inspect(m.Dir)
	if err != nil || synced.isIntact() {
		return nil, err
	}
	var old struct {
		Sums map[string]string `json:"checksums"`
	}
	err = readJSON(filepath.Join(m.Dir, checksumsName), &old.Sums)
	if errors.Is(err, fs.ErrNotExist) && m.Metadata != nil {
		err = readJSON(filepath.Join(m.Dir, "metadata.json"), &old)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case len(old.Sums) == 0 && synced.receipt.Tree != "":
		return nil, errors.New("its files are not those that 'module sync' installed")
	case len(old.Sums) == 0:
		return nil, errNoRecord
	}
	now, err := sumsIn(m.Dir)
	var changed []string
	for name := range now {
		// Where metadata.json holds the sums, it cannot hold its own.
		if old.Sums[name] == "" && name != "metadata.json" {
			changed = append(changed, name)
		}
	}
	for name := range old.Sums {
		if filepath.Base(name) != checksumsName && md5In(m.Dir, name) != old.Sums[name] {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed, err
}

// md5In returns "" for a file that cannot be read.
func md5In(dir, name string) string {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := md5.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
