package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"bunraku/internal/host"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/fileset"
)

// Metadata describes a file, in the form of Puppet's API.
type Metadata struct {
	Path         string  `json:"path"`
	RelativePath *string `json:"relative_path"`
	Links        string  `json:"links"`
	Owner        int     `json:"owner"`
	Group        int     `json:"group"`
	Mode         uint32  `json:"mode"`
	Checksum     struct {
		Type  checksum.Kind `json:"type"`
		Value *string       `json:"value"`
	} `json:"checksum"`
	Type        string  `json:"type"`
	Destination *string `json:"destination"`
}

// Query is how an agent wants files described.
type Query struct {
	walk     fileset.Options
	checksum checksum.Kind
	// permissions asks for the files' own owner and mode.
	permissions bool
}

// ParseQuery reads the parameters of a request for metadata.
func ParseQuery(params url.Values) (Query, error) {
	kind := cmp.Or(params.Get("checksum_type"), "sha256")
	if !slices.Contains(checksum.Names(), kind) {
		return Query{}, fmt.Errorf("%w: there is no checksum_type %q", ErrInvalid, kind)
	}
	q := Query{checksum: checksum.Kind(kind), permissions: cmp.Or(params.Get("source_permissions"), "ignore") != "ignore"}
	q.walk = fileset.Options{FollowLinks: params.Get("links") == "follow", Ignore: params["ignore"], Depth: fileset.Unlimited}
	for name, number := range map[string]*int{"max_files": &q.walk.MaxFiles, "recurselimit": &q.walk.Depth} {
		if text := params.Get(name); text != "" && text != "infinite" {
			var err error
			if *number, err = strconv.Atoi(text); err != nil {
				return q, fmt.Errorf("%w: %s must be a number, not %q", ErrInvalid, name, text)
			}
		}
	}
	if cmp.Or(params.Get("recurse"), "false") == "false" {
		q.walk.Depth = 0
	}
	return q, nil
}

// Describe returns the metadata of one file.
func (m Mounts) Describe(key string, q Query) (Metadata, error) {
	places, err := m.find(key)
	if err != nil {
		return Metadata{}, err
	}
	info, err := fileset.Stat(places[0].path, q.walk.FollowLinks)
	if info == nil {
		return Metadata{}, cmp.Or(err, ErrNotFound)
	}
	return places[0].describe(places[0].path, info, q)
}

// List returns the metadata of a tree. Of modules that have the same plugin, the first wins.
func (m Mounts) List(key string, q Query) ([]Metadata, error) {
	places, err := m.find(key)
	if errors.Is(err, ErrNotFound) && IsPluginMount(key) {
		// An agent takes "not found" to mean that there is no such environment.
		empty := Metadata{Path: m.Settings.String(setting.CodeDir), RelativePath: new("."), Links: "manage", Owner: os.Geteuid(), Group: os.Getegid(), Mode: 0o755, Type: "directory"}
		empty.Checksum.Type, empty.Checksum.Value = checksum.None, new("{none}")
		return []Metadata{empty}, nil
	} else if err != nil {
		return nil, err
	}
	var list []Metadata
	seen := map[string]bool{}
	for _, p := range places {
		entries, err := p.walk(q)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if seen[entry.Relative] {
				continue
			}
			described, err := p.describe(filepath.Join(p.path, entry.Relative), entry.Info, q)
			if err != nil {
				return nil, err
			}
			described.Path, described.RelativePath = p.path, &entry.Relative
			list, seen[entry.Relative] = append(list, described), true
		}
	}
	if list == nil {
		return nil, ErrNotFound
	}
	return list, nil
}

func (p place) walk(q Query) ([]fileset.Entry, error) {
	if _, err := p.resolve(p.path); err != nil && q.walk.FollowLinks {
		return nil, err
	}
	return fileset.Walk(p.path, q.walk)
}

func (p place) describe(path string, info fs.FileInfo, q Query) (Metadata, error) {
	out := Metadata{Path: path, Links: "manage", Owner: os.Geteuid(), Group: os.Getegid(), Mode: 0o644, Type: fileset.TypeOf(info)}
	if q.walk.FollowLinks {
		out.Links = "follow"
	}
	if q.permissions {
		out.Owner, out.Group, out.Mode = host.Ownership(info)
	}
	_, unreachable := p.resolve(path)
	out.Checksum.Type = q.checksum
	switch {
	case out.Type == "link":
		destination, err := os.Readlink(path)
		out.Destination = &destination
		// A link is described wherever it leads, but what is outside gets no checksum.
		if target, _ := fileset.Stat(path, true); err != nil || unreachable != nil || target == nil || !target.Mode().IsRegular() {
			return out, err
		}
	case unreachable != nil:
		return out, unreachable
	case out.Type == "directory":
		out.Checksum.Type = checksum.CTime
	case out.Type != "file":
		out.Checksum.Type = checksum.None
	}
	sum, err := out.Checksum.Type.OfFile(path)
	out.Checksum.Value = new(sum.String())
	return out, err
}
