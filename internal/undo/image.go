package undo

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"bunraku/internal/host"
)

// The kinds of file.
const (
	absent    = "absent"
	regular   = "file"
	directory = "directory"
	link      = "link"
	special   = "special"
)

const (
	// largestHeld is the size up to which a file is read once, into memory.
	largestHeld = 1 << 20
	// largestSummed is the size beyond which a file is known by its size and time.
	largestSummed = 1 << 30
)

// Text is a string that JSON keeps whole, though it may not be UTF-8, as a path may not.
type Text string

// MarshalText implements encoding.TextMarshaler.
func (t Text) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(t))
	return quoted[1 : len(quoted)-1], nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Text) UnmarshalText(escaped []byte) error {
	text, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = Text(text)
	return err
}

// Image is what is at a path, but for the content itself.
type Image struct {
	Kind       string            `json:"kind"`
	UID        int               `json:"uid,omitempty"`
	GID        int               `json:"gid,omitempty"`
	Mode       uint32            `json:"mode,omitempty"`
	Attributes map[string][]byte `json:"attributes,omitempty"`
	Target     Text              `json:"target,omitempty"`
	// SealedTarget stands for a Target that is a secret. It is a salt, a colon and a digest.
	SealedTarget string `json:"sealed_target,omitempty"`
	Size         int64  `json:"size,omitempty"`
	// Modified is in nanoseconds since 1970.
	Modified int64 `json:"modified,omitempty"`
	// Sum is a salted digest of a file's content, or "" if the content is of no concern.
	Sum string `json:"sum,omitempty"`

	// content is that of a small file that was summed.
	content []byte
}

// look describes a path. With a salt, it sums a file's content too.
func look(path, salt string) (*Image, error) {
	info, err := os.Lstat(path)
	if host.IsAbsent(err) {
		return &Image{Kind: absent}, nil
	}
	if err != nil {
		return nil, err
	}
	image := &Image{Kind: special}
	image.UID, image.GID, image.Mode = host.Ownership(info)
	if image.Attributes, err = host.Attributes(path); err != nil {
		return nil, err
	}
	switch {
	case info.IsDir():
		image.Kind = directory
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(path)
		image.Kind, image.Target, image.Mode = link, Text(target), 0
	case info.Mode().IsRegular():
		image.Kind, image.Size, image.Modified = regular, info.Size(), info.ModTime().UnixNano()
		if salt != "" {
			err = image.sum(path, salt)
		}
	}
	return image, err
}

// lookDirectly is look for a recorded path. If one of its folders is now a link, what that leads to is another file.
func lookDirectly(path, salt string) (*Image, error) {
	if !isRealFolder(filepath.Dir(path)) {
		return &Image{Kind: absent}, nil
	}
	return look(path, salt)
}

func isRealFolder(dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && resolved == dir
}

// openPlain neither follows a link nor waits for a pipe, either of which may have just been put there.
func openPlain(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

func (i *Image) sum(path, salt string) error {
	if i.Size > largestSummed {
		i.Sum = fmt.Sprint(i.Size, " bytes at ", i.Modified)
		return nil
	}
	file, err := openPlain(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := io.LimitReader(file, i.Size)
	if i.Size <= largestHeld {
		i.content = make([]byte, i.Size)
		if _, err := io.ReadFull(file, i.content); err != nil {
			return fmt.Errorf("cannot read %s: %w", path, err)
		}
		content = bytes.NewReader(i.content)
	}
	i.Sum, err = sumOf(content, salt)
	return err
}

func sumOf(content io.Reader, salt string) (string, error) {
	digest := sha256.New()
	digest.Write([]byte(salt))
	_, err := io.Copy(digest, content)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// sealed returns a link's image without its target, which it can still tell from any other.
func (i *Image) sealed(salt string) *Image {
	hidden := *i
	hidden.Target, hidden.SealedTarget = "", seal(i.Target, salt)
	return &hidden
}

func seal(target Text, salt string) string {
	return fmt.Sprintf("%s:%x", salt, sha256.Sum256([]byte(salt+string(target))))
}

func (i *Image) hasTarget(target Text) bool {
	salt, _, isSealed := strings.Cut(i.SealedTarget, ":")
	if isSealed {
		return seal(target, salt) == i.SealedTarget
	}
	return i.Target == target
}

// differences names the properties in which what is there now is not as in the image.
func (i *Image) differences(now *Image) []string {
	if i.Kind != now.Kind {
		return []string{"ensure"}
	}
	var names []string
	note := func(name string, differs bool) {
		if differs {
			names = append(names, name)
		}
	}
	note("content", i.Sum != "" && i.Sum != now.Sum)
	note("target", !i.hasTarget(now.Target))
	note("owner", i.UID != now.UID)
	note("group", i.GID != now.GID)
	note("mode", i.Mode != now.Mode)
	note("attributes", !maps.EqualFunc(i.Attributes, now.Attributes, bytes.Equal))
	return names
}

func (i *Image) matches(now *Image) bool { return len(i.differences(now)) == 0 }
