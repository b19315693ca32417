package file

import (
	"slices"

	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
)

// Reversal implements resource.Reversible.
func (s *state) Reversal(change resource.Change) (resource.Reversal, error) {
	place := resource.Place{Path: s.path, Follow: s.follow}
	replaces := slices.Contains([]string{"ensure", "content", "checksum_value", "target"}, change.Property)
	if !replaces || s.kind == directory && !s.force {
		return resource.Reversal{Places: []resource.Place{place}}, nil
	}
	place.Extent = resource.Content
	if s.kind == directory {
		place.Extent = resource.Tree
	}
	places := []resource.Place{{Path: s.path, Extent: place.Extent}}
	if s.follow && s.info == nil {
		places = append(places, place) // A file is made through a dangling link.
	}
	if s.backup != "" && s.bucket() == "" && s.info != nil {
		places = append(places, resource.Place{Path: s.path + s.backup, Extent: resource.Tree})
	}
	return resource.Reversal{Places: places, Awaits: len(places) == 1 && s.writesContent() && change.Property != "target"}, nil
}

// Path implements resource.Rewriter.
func (f *File) Path() string { return f.spec.path }

// WouldRewrite implements resource.Rewriter. What a source holds is not known so early.
func (f *File) WouldRewrite(exists bool, content []byte) bool {
	s := &f.spec
	switch {
	case s.ensure() == absent:
		return exists
	case !exists:
		return s.ensure() != "" || len(s.contents)+len(s.sources) > 0
	case len(s.contents) != 1 || !s.replace || f.computed != nil:
		return false
	}
	_, isChecksum := checksum.Parse(s.contents[0])
	return !isChecksum && s.contents[0] != string(content)
}
