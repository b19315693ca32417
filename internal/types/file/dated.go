package file

import (
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/source"
)

// A web server that gives only a date does not say what the file must hold.
// Puppet takes any file that is no older for right, even one that was edited
// here. So each download leaves a note, and the file is right for as long as
// the address, the date and its content are those of the note. Notes are a
// cache: without one, the source is downloaded to compare.

// isDated reports whether the source is known only by a date that the file was not declared to go by.
func (s *state) isDated() bool {
	return s.date.Kind != "" && !s.checksum.IsTime() && s.pinned.Kind == ""
}

// dateOf returns the date that a web source gave in place of a digest, or zero.
func dateOf(from *source.Metadata) checksum.Sum {
	if source.IsWeb(from.URI) && from.Sum.Kind.IsTime() {
		return from.Sum
	}
	return checksum.Sum{}
}

func (s *state) notePath() string {
	return filepath.Join(s.file.t.run.Settings.String(setting.StateDir), "downloads", checksum.SHA256.Of(s.path).Value)
}

// note is one digest of all three, so that it reveals neither a secret address nor secret content.
func (s *state) note(content checksum.Sum) string {
	return "1 " + checksum.SHA256.Of(strings.Join([]string{s.from.URI, s.date.Value, content.String()}, "\n")).Value + "\n"
}

func (s *state) isAsDownloaded() (bool, error) {
	current, err := s.currentSum(s.digestKind())
	noted, _ := os.ReadFile(s.notePath())
	return err == nil && string(noted) == s.note(current), err
}

// noteDownload may fail, at the cost of another download.
func (s *state) noteDownload(content checksum.Sum) {
	path := s.notePath()
	if s.isDated() && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		_ = host.WriteFile(path, []byte(s.note(content)), host.WriteOptions{NewMode: 0o600})
	}
}
