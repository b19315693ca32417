// Package forge installs modules, one by one or from a Puppetfile, and lists
// and removes the installed ones.
//
//	metadata.go   Name, and what a metadata.json says
//	installed.go  Installed: the modules on a module path, and their removal
//	changes.go    whether an installed module has been changed
//	client.go     Client: the Forge's v3 API
//	resolve.go    choosing a release of each module that is needed
//	archive.go    unpacking a tarball that nobody vouches for
//	install.go    Installer: resolve, download, then replace
//	stage.go      replacing several folders, all or none
//	tree.go       modules drawn as a tree
//	puppetfile.go Puppetfile: what its calls ask for
//	evaluate.go   running a Puppetfile on the interpreter, to get those calls
//	evaluate_ruby.go  running one that the interpreter declines, through puppetfile.rb
//	lock.go       the lock file, and each module's receipt
//	sync.go       Sync: pin, fetch and check all modules, then replace
//	folders.go    what is in a module's place, and what is left over
//	sources.go    the cache, and fetching releases and tarballs
//	git.go        mirrors of git repositories
//	lfs.go        the files of a repository that are in Git LFS
//	svn.go        exports from Subversion
//	fetcher.go    Fetcher: the modules of many Puppetfiles, each asked for once
//	repository.go Repository: the branches and commits of a control repository
//	memo.go       doing a piece of work once for all who ask
//
// Package environments, beneath it, deploys an environment for each branch.
package forge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/value/datatype"
)

const (
	maxJSONSize = 32 << 20
	anyVersion  = ">= 0.0.0"

	lower  = "abcdefghijklmnopqrstuvwxyz"
	digits = "0123456789"
)

// Name is a module's name on the Forge. Module is also its folder's.
type Name struct{ Owner, Module string }

// ParseName reads owner-name or owner/name.
func ParseName(text string) (Name, error) {
	owner, module, _ := strings.Cut(strings.Replace(text, "/", "-", 1), "-")
	if owner == "" || strings.Trim(owner, lower+strings.ToUpper(lower)+digits) != "" ||
		module == "" || strings.Trim(module, lower+digits+"_") != "" || module[0] < 'a' {
		return Name{}, fmt.Errorf("%q is not a module's full name, such as puppetlabs-stdlib", text)
	}
	return Name{owner, module}, nil
}

// parseLocalName also takes a name without an owner, which modules that never
// were on a Forge may have, and may ask for.
func parseLocalName(text string) (Name, error) {
	if name, err := ParseName("nobody-" + text); err == nil {
		return Name{Module: name.Module}, nil
	}
	return ParseName(text)
}

func (n Name) String() string { return strings.TrimPrefix(n.Owner+"-"+n.Module, "-") }

// key is the same however the owner is capitalised, as metadata varies in that.
func (n Name) key() string { return strings.ToLower(n.String()) }

// Metadata is a release's identity and needs.
type Metadata struct {
	Name         Name
	Version      *datatype.SemVer
	Dependencies []Dependency
}

// Dependency asks for a module within a range of versions.
type Dependency struct {
	Name  Name
	Range *datatype.SemVerRange
}

func (m *Metadata) String() string { return fmt.Sprintf("'%s' (v%s)", m.Name, m.Version) }

func (d Dependency) String() string {
	versions := d.Range.String()
	if strings.IndexAny(versions, digits) == 0 {
		versions = "v" + versions
	}
	return fmt.Sprintf("'%s' (%s)", d.Name, versions)
}

type metadataJSON struct {
	Name         string `json:"name"`
	Version      string `json:"version"`
	Dependencies []struct {
		Name  string `json:"name"`
		Range string `json:"version_requirement"`
		// OldRange is the spelling in the Forge's earliest releases.
		OldRange string `json:"versionRequirement"`
	} `json:"dependencies"`
}

func (j metadataJSON) parse() (m *Metadata, err error) {
	m = &Metadata{}
	if m.Name, err = parseLocalName(j.Name); err != nil {
		return nil, err
	}
	if m.Version, err = datatype.ParseSemVer(j.Version); err != nil {
		return nil, fmt.Errorf("the version %q is not of the form 1.2.3", j.Version)
	}
	for _, raw := range j.Dependencies {
		var d Dependency
		if d.Name, err = parseLocalName(raw.Name); err != nil {
			return nil, fmt.Errorf("the dependency %w", err)
		}
		if d.Range, err = datatype.ParseSemVerRange(cmp.Or(raw.Range, raw.OldRange, anyVersion)); err != nil {
			return nil, fmt.Errorf("the dependency on %s has the malformed range %q", d.Name, raw.Range)
		}
		m.Dependencies = append(m.Dependencies, d)
	}
	return m, nil
}

func readMetadata(dir string) (*Metadata, error) {
	var raw metadataJSON
	if err := readJSON(filepath.Join(dir, "metadata.json"), &raw); err != nil {
		return nil, err
	}
	return raw.parse()
}

func readJSON[T any](path string, into *T) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := decodeJSON(file, into); err != nil {
		return fmt.Errorf("cannot read %s: %w", filepath.Base(path), err)
	}
	return nil
}

func decodeJSON[T any](r io.Reader, into *T) error {
	text, err := io.ReadAll(download.Bounded(r, maxJSONSize, errors.New("the JSON is larger than 32 MiB")))
	if err != nil {
		return err
	}
	if err := (&diag.Source{Text: string(text)}).RefuseUTF16(); err != nil {
		return err
	}
	return json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\uFEFF")), into)
}
