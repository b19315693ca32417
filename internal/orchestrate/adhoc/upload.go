package adhoc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"bunraku/internal/download"
	"bunraku/internal/orchestrate/adhoc/onhost"
	"bunraku/internal/orchestrate/inventory"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/value"
)

type upload struct{ uniform }

// Upload returns the action of copying a file or a folder of this machine. It follows links.
func Upload(source, destination string) (Action, error) {
	if destination == "" {
		return nil, errors.New("the destination is empty")
	}
	tree := &sourceTree{top: source, files: map[string]string{}}
	if err := tree.add("", nil); err != nil {
		return nil, fmt.Errorf("cannot upload %s: %w", source, err)
	}
	files, err := remote.Pack(tree.files)
	absolute, absErr := filepath.Abs(source)
	request := onhost.Request{Upload: &onhost.Upload{Destination: destination, Name: []byte(filepath.Base(absolute)), Entries: tree.entries}}
	return &upload{uniform{action: "upload", object: source, sent: request, files: files}}, errors.Join(err, absErr)
}

// sourceTree lists an upload. A bundle alone would lose modes, and leave out what it cannot carry.
type sourceTree struct {
	top     string
	entries []onhost.Entry
	// files has the path of each file, by its index among the entries.
	files map[string]string
	size  int64
}

func (s *sourceTree) add(relative string, ancestors []os.FileInfo) error {
	path := filepath.Join(s.top, relative)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	s.entries = append(s.entries, onhost.Entry{Path: []byte(relative), Mode: info.Mode()})
	if info.Mode().IsRegular() {
		s.files[strconv.Itoa(len(s.entries)-1)] = path
		s.size += info.Size()
	}
	if err := download.CheckArchive(s.size, len(s.entries)); err != nil || info.Mode().IsRegular() {
		return err
	}
	if !info.IsDir() {
		return fmt.Errorf("%s is neither a file nor a folder", path)
	}
	if slices.ContainsFunc(ancestors, func(ancestor os.FileInfo) bool { return os.SameFile(ancestor, info) }) {
		return fmt.Errorf("%s leads back to a folder that holds it", path)
	}
	children, err := os.ReadDir(path)
	for _, child := range children {
		if err := s.add(filepath.Join(relative, child.Name()), append(ancestors, info)); err != nil {
			return err
		}
	}
	return err
}

func (u *upload) read(_ *inventory.Target, reply onhost.Reply) *value.Hash {
	if reply.Fault != "" {
		return failure{kindFile, "The upload failed: " + reply.Fault}.value()
	}
	message := fmt.Sprintf("Uploaded '%s' to '%s'", u.object, u.sent.Upload.Destination)
	return value.NewHash(1).SetField("_output", text([]byte(message)))
}
