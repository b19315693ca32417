package plugins

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/settings/setting"
)

// Modules generate passwords once and keep them under Puppet[:vardir]. Ours is
// another folder, so what they kept in an installed Puppet's is copied there.

const (
	copiesFile    = "from_puppet.json"
	copiesVersion = 1
	// maxCopiedSize leaves out downloads, which their modules fetch again.
	maxCopiedSize = 1 << 20
)

// reservedNames are what Puppet, Puppet Server and bunraku themselves keep in a vardir.
var reservedNames = strings.Fields(`bucket client_data client_yaml clientbucket devices facts.d jars jruby-gems lib locales log
	preview public puppet-module reports restartcounter rrd run server_data ssl state vendored-jruby-gems yaml
	augeas_transforms capabilities deployments jobs remote ruby_types server ` + copiesFile)

// copiedFiles records each file that has been considered, by its path in the vardir.
type copiedFiles struct {
	Version int                   `json:"version"`
	Files   map[string]copiedFile `json:"files"`
}

type copiedFile struct {
	// Stamp is the size and time that Puppet's file had, and Digest that of its content.
	Stamp  string `json:"stamp"`
	Digest string `json:"digest"`
}

// Vardir returns the folder in which plugins keep things. It fails if that may
// lack what they kept under Puppet, since they would then make it anew.
func (c *Code) Vardir() (string, error) { return c.Settings.String(setting.VarDir), c.copyFromPuppet() }

// CopyModulesFiles copies from the first of Puppet's vardirs that exists.
func CopyModulesFiles(candidates []string, vardir string) error {
	for _, dir := range candidates {
		root, err := os.OpenRoot(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = copyTree(root.FS(), vardir)
			root.Close()
		}
		if err != nil {
			return &diag.Error{
				Message: fmt.Sprintf("Could not copy what modules keep in Puppet's vardir, %s, to %s: %v", dir, vardir, err), Cause: err,
				Hint: "It may hold passwords. Let this user read it, or move the modules' files across and rename the folder.",
			}
		}
		return nil
	}
	return nil
}

func copyTree(puppets fs.FS, vardir string) error {
	record, err := readCopies(filepath.Join(vardir, copiesFile))
	if err != nil {
		return err
	}
	before := maps.Clone(record.Files)
	err = eachModulesFile(puppets, func(path string) error { return record.copy(puppets, path, vardir) })
	if maps.Equal(before, record.Files) {
		return err
	}
	text, encodeErr := json.Marshal(record)
	return errors.Join(err, encodeErr, host.WriteFile(filepath.Join(vardir, copiesFile), text, host.WriteOptions{NewMode: 0o600}))
}

// eachModulesFile visits the files of a vardir that are not Puppet's own.
func eachModulesFile(vardir fs.FS, visit func(path string) error) error {
	return fs.WalkDir(vardir, ".", func(path string, entry fs.DirEntry, err error) error {
		reserved := slices.Contains(reservedNames, path)
		switch {
		case err != nil:
			return err
		case reserved && entry.IsDir():
			return fs.SkipDir
		case reserved || !entry.Type().IsRegular():
			return nil
		}
		return visit(path)
	})
}

// ModulesFiles names the entries of a vardir that hold what CopyModulesFiles would copy, as far as it can be read.
func ModulesFiles(vardir string) []string {
	var names []string
	_ = eachModulesFile(os.DirFS(vardir), func(path string) error {
		if info, err := os.Stat(filepath.Join(vardir, path)); err == nil && info.Size() <= maxCopiedSize {
			top, _, _ := strings.Cut(path, "/")
			names = append(names, top)
		}
		return nil
	})
	return slices.Compact(names)
}

func readCopies(path string) (*copiedFiles, error) {
	record := &copiedFiles{Version: copiesVersion, Files: map[string]copiedFile{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	if err == nil {
		err = json.Unmarshal(text, record)
	}
	if err == nil && (record.Version != copiesVersion || record.Files == nil) {
		err = fmt.Errorf("%s is not of version %d", path, copiesVersion)
	}
	return record, err
}

// copy takes a file that is new or has changed under Puppet, unless ours has
// content of its own. One that was deleted here, to change a password, stays deleted.
func (c *copiedFiles) copy(puppets fs.FS, path, vardir string) error {
	info, err := fs.Stat(puppets, path)
	if err != nil {
		return err
	}
	last, stamp := c.Files[path], fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
	if last.Stamp == stamp || info.Size() > maxCopiedSize {
		return nil
	}
	content, err := fs.ReadFile(puppets, path)
	if err != nil {
		return err
	}
	target := filepath.Join(vardir, path)
	ours, err := os.ReadFile(target)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	if digest(content) != last.Digest && (missing || digest(ours) == last.Digest) {
		if err := makeFolders(puppets, filepath.Dir(path), vardir); err != nil {
			return err
		}
		// Puppet's vardir may have been all that kept others from reading the file.
		if err := host.WriteFile(target, content, host.WriteOptions{Mode: new(uint32(info.Mode().Perm() & 0o700))}); err != nil {
			return err
		}
	}
	c.Files[path] = copiedFile{Stamp: stamp, Digest: digest(content)}
	return nil
}

// makeFolders makes a folder of the vardir, and those above it, with the modes of Puppet's.
func makeFolders(puppets fs.FS, dir, vardir string) error {
	if dir == "." {
		return os.MkdirAll(vardir, 0o755)
	}
	if err := makeFolders(puppets, filepath.Dir(dir), vardir); err != nil {
		return err
	}
	info, err := fs.Stat(puppets, dir)
	if err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(vardir, dir), info.Mode().Perm()|0o700)
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
