package file

import (
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/source"
	"bunraku/internal/value"
)

// Ignores implements resource.PlanDetails.
func (s *state) Ignores(property string) bool {
	return !s.replace && (property == "content" || property == "checksum_value")
}

func (s *state) writesContent() bool {
	ensure := s.ensure()
	return s.managesContent() && (ensure == regular || ensure == present || ensure == "")
}

// Incoming implements resource.PlanDetails.
func (s *state) Incoming() (value.Value, error) {
	incoming := value.Strings(s.targets)
	if s.from != nil && s.from.Permissions != nil && strings.HasPrefix(s.sourcePermissions, "use") {
		p := s.from.Permissions
		incoming = append(incoming, value.Int(p.UID), value.Int(p.GID), value.Int(p.Mode))
	}
	if !s.writesContent() {
		return incoming, nil
	}
	sum, err := s.wholeSum()
	return append(incoming, value.String(sum.String())), s.conceal(err)
}

// wholeSum returns a digest of all the wanted content, whatever the file is compared by.
func (s *state) wholeSum() (checksum.Sum, error) {
	// What is downloaded now is what will be written.
	if s.from != nil && source.IsWeb(s.from.URI) && (!s.wantedSum().Kind.IsWhole() || s.from.Guessed) && s.fetched == nil {
		if err := s.fetch(); err != nil {
			return checksum.Sum{}, err
		}
	}
	sum := s.wantedSum()
	if sum.Kind.IsWhole() {
		return sum, nil
	}
	err := s.withContent(func(fill func(io.Writer) error) error {
		digester := checksum.SHA256.Digester()
		err := fill(digester)
		sum = digester.Sum()
		return err
	})
	return sum, err
}

// Destroyed implements resource.PlanDetails. It goes by sizes and times, as what is
// tidied away may be huge.
func (s *state) Destroyed() (value.Value, error) {
	destroyed := value.Array{}
	if s.info == nil || s.kind == directory && !s.force {
		return destroyed, nil
	}
	err := filepath.WalkDir(s.path, func(path string, entry fs.DirEntry, err error) error {
		if destroyed = append(destroyed, value.String(path)); err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			destroyed = append(destroyed, value.Int(info.Size()), value.Int(info.ModTime().UnixNano()))
		}
		return err
	})
	return destroyed, err
}

// Preview implements resource.PlanDetails.
func (s *state) Preview() (text string, err error) {
	if !s.writesContent() || !s.showDiff {
		return "", nil
	}
	if s.secret {
		return resource.RedactedDiff, nil
	}
	nothing := Side{Label: "/dev/null", Fill: func(io.Writer) error { return nil }}
	err = s.withContent(func(fill func(io.Writer) error) error {
		run := s.file.t.run
		text, err = Diff(run.Context, run.Settings, nothing, Side{Label: s.path + " (new)", Fill: fill})
		return err
	})
	return text, s.conceal(err)
}
