package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// largestDiffed bounds what is held in memory to show a difference.
const largestDiffed = 8 << 20

var errTooLarge = errors.New("too large to compare")

// Side is one of two things to compare.
type Side struct {
	Label string
	// Fill writes its content.
	Fill func(io.Writer) error
}

// FileSide returns the Side that is a file on disk.
func FileSide(path string) Side {
	return Side{Label: path, Fill: func(w io.Writer) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(w, f)
		return err
	}}
}

// Diff implements resource.Differ.
func (s *state) Diff(resource.Change) (text string, err error) {
	err = s.withContent(func(fill func(io.Writer) error) error {
		run := s.file.t.run
		text, err = Diff(run.Context, run.Settings, FileSide(s.path), Side{Label: s.path + " (new)", Fill: fill})
		return err
	})
	return text, s.conceal(err)
}

// Diff returns a unified diff, or what the settings diff and diff_args ask for instead.
func Diff(ctx context.Context, conf *settings.Settings, before, after Side) (string, error) {
	var texts [2]string
	for i, side := range []Side{before, after} {
		var content boundedText
		if err := side.Fill(&content); errors.Is(err, errTooLarge) {
			return fmt.Sprintf("Files %s and %s are too large to compare\n", before.Label, after.Label), nil
		} else if err != nil {
			return "", err
		}
		texts[i] = content.text.String()
	}
	switch {
	case texts[0] == texts[1] || conf.String(setting.Diff) == "":
		return "", nil
	case isBinary(texts[0]) || isBinary(texts[1]):
		return fmt.Sprintf("Binary files %s and %s differ\n", before.Label, after.Label), nil
	case conf.String(setting.Diff) != "diff" || conf.String(setting.DiffArgs) != "-u":
		return runDiff(ctx, append([]string{conf.String(setting.Diff)}, strings.Fields(conf.String(setting.DiffArgs))...), texts)
	}
	return udiff.ToUnified(before.Label, after.Label, texts[0], udiff.Lines(texts[0], texts[1]), udiff.DefaultContextLines)
}

func isBinary(text string) bool { return strings.Contains(text, "\x00") || !utf8.ValidString(text) }

func runDiff(ctx context.Context, args []string, texts [2]string) (string, error) {
	dir, err := os.MkdirTemp("", "bunraku-diff")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	for i, name := range []string{"/old", "/new"} {
		if err := os.WriteFile(dir+name, []byte(texts[i]), 0o600); err != nil {
			return "", err
		}
		args = append(args, dir+name)
	}
	result, err := host.Run(ctx, host.Command{Args: args, Combine: true})
	return result.Stdout, err
}

type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > largestDiffed {
		return 0, errTooLarge
	}
	return b.text.Write(p)
}
