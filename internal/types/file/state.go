package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/host/selinux"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/types/file/source"
	"bunraku/internal/value"
)

// state is a file as it was read. Its spec is the declaration completed from
// the source. As in Puppet, every comparison is with what was first read, even
// if writing the content has since set the owner and mode.
type state struct {
	spec
	file *File
	// info is nil if the file is absent.
	info fs.FileInfo
	kind string
	// from is the chosen source, or nil.
	from *source.Metadata
	// date is what a web source gave in place of a digest, or zero.
	date checksum.Sum
	// fetched holds a source's content, if comparing had to download it.
	fetched *os.File
	// sum is the file's checksum once it is known.
	sum checksum.Sum
	// labels has the managed parts of the SELinux label, and labelAsRead the file's own if it isLabelled.
	labels, labelAsRead selinux.Label
	isLabelled          bool
	// probing turns logging into hasNews, which sends the file to be read in its turn.
	probing, hasNews bool
}

func (s *state) log(level diag.Level, format string, args ...any) {
	if s.probing {
		s.hasNews = true
		return
	}
	s.file.ctx.Log(level, "", fmt.Sprintf(format, args...))
}

func (s *state) read() (err error) {
	if s.file.computed != nil {
		if err := s.compute(); err != nil {
			return err
		}
	}
	if s.info, err = s.stat(); err != nil {
		return err
	}
	s.kind = fileset.TypeOf(s.info)
	if s.probing && s.isCostlyToCompare() {
		return errCostly
	}
	// With checksum_value, the source is not asked until its content is needed.
	if s.file.d.Has("source") && s.pinned.Kind == "" {
		if err := s.adoptSource(); err != nil {
			return err
		}
	}
	return s.adoptLabel()
}

// largestProbed bounds reading ahead, whose answers any change throws away.
const largestProbed = 4 << 20

var errCostly = errors.New("too costly to read ahead")

func (s *state) isCostlyToCompare() bool {
	if s.info == nil {
		return len(s.sources) > 0
	}
	return len(s.sources)+len(s.contents) > 0 && s.info.Size() > largestProbed
}

// stat describes the file as it is now.
func (s *state) stat() (fs.FileInfo, error) {
	info, err := fileset.Stat(s.path, s.follow)
	if err != nil {
		return nil, fmt.Errorf("Could not stat %s: %w", s.path, host.Cause(err))
	}
	return info, nil
}

func (s *state) Exists() bool { return s.info != nil }

func (s *state) Managed() []string {
	names := make([]string, 0, 5)
	add := func(name string, managed bool) {
		if managed {
			names = append(names, name)
		}
	}
	add("ensure", len(s.ensures) > 0)
	if s.ensure() == absent && s.kind == directory {
		return names // A folder that stays is not given what was declared for files.
	}
	add("content", s.managesContent())
	add("checksum_value", s.pinned.Kind != "" && len(s.sources) > 0)
	add("target", len(s.targets) > 0)
	add("owner", len(s.owners) > 0)
	add("group", len(s.groups) > 0)
	add("mode", len(s.modes) > 0)
	for i, name := range labelParts() {
		add(name, s.labels[i] != "")
	}
	return names
}

func (s *state) Current(property string) (value.Value, error) {
	if s.info == nil {
		return resource.Absent, nil
	}
	uid, gid, bits := host.Ownership(s.info)
	switch property {
	case "ensure", "type":
		return value.String(s.kind), nil
	case "content", "checksum_value":
		return s.currentContent(property)
	case "target":
		target, err := s.currentTarget()
		return value.String(target), err
	case "owner":
		return value.Int(uid), nil
	case "group":
		return value.Int(gid), nil
	case "mode":
		return value.String(octal(bits)), nil
	case "mtime":
		return value.String(checksum.FormatTime(s.info.ModTime())), nil
	case "ctime":
		times, err := checksum.TimesOf(s.path, s.follow)
		return value.String(checksum.FormatTime(times.Changed)), err
	}
	return s.currentLabel(property)
}

func (s *state) Compare(property string) (change *resource.Change, err error) {
	switch property {
	case "ensure":
		change = s.compareEnsure()
	case "content", "checksum_value":
		change, err = s.compareContent(property)
	case "target":
		change, err = s.compareTarget()
	case "owner", "group":
		change, err = s.compareAccount(s.account(property))
	case "mode":
		change, err = s.compareMode()
	default:
		change = s.compareLabel(property)
	}
	if change != nil {
		change.Property = property
	}
	return change, s.conceal(err)
}

func (s *state) Apply(change resource.Change) (err error) {
	switch change.Property {
	case "ensure":
		err = s.applyEnsure()
	case "content", "checksum_value":
		err = s.write()
	case "target":
		err = s.makeLink()
	case "owner", "group":
		err = s.reown(s.account(change.Property))
	case "mode":
		err = s.setMode()
	default:
		err = s.setLabel()
	}
	return s.conceal(err)
}

// settle gives a file that was just made the owner, group, mode and label that it lacks.
func (s *state) settle() error {
	for _, property := range []string{"owner", "group"} {
		if err := s.setAccount(s.account(property)); err != nil {
			return err
		}
	}
	if err := s.setMode(); err != nil {
		return err
	}
	return s.setLabel()
}

// wantsRegular reports whether the file is to be one that has content.
func (s *state) wantsRegular() bool {
	ensure := s.ensure()
	return ensure == regular || slices.Contains([]string{"", present}, ensure) && s.kind == regular
}
