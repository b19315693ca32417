package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bunraku/internal/host"
)

// Version is that of the formats of plans and of their key.
const Version = 1

const formatName = "bunraku plan"

var errLater = errors.New("a later release of bunraku wrote it")

// Private is the part of a plan that only its own machine reads.
type Private struct {
	// MachineID tells apart the copies of one disk, which share a key.
	MachineID string `json:"machine_id"`
	// Agent says that the catalog came from a server, which serves its sources too.
	Agent bool `json:"agent,omitempty"`
	// Settings holds those that applying must share with saving.
	Settings map[string]string `json:"settings"`
	// Code holds a digest of the Ruby of each type that has any.
	Code     map[string]string `json:"code"`
	Evidence []Evidence        `json:"evidence"`
	// Catalog is in the wire format, with its secrets in the clear.
	Catalog json.RawMessage `json:"catalog"`
}

type envelope struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Plan    json.RawMessage `json:"plan"`
	Private []byte          `json:"private"`
}

// File is a saved plan.
type File struct {
	Plan
	envelope envelope
}

// CheckTarget fails unless saving a plan at a path would lose no more than an older plan.
func CheckTarget(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(path))
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case err == nil && info.Size() > 0:
		_, err = read(path)
	}
	if err != nil {
		return fmt.Errorf("Could not save the plan as %s: %w", path, host.Cause(err))
	}
	return nil
}

// Save writes a plan that only its owner may read. The encryption covers the
// readable part too, so that what was reviewed is what is applied.
func Save(path string, p *Plan, hidden *Private, key Key) error {
	readable, err := encode(p, "")
	if err != nil {
		return err
	}
	secret, err := encode(hidden, "")
	if err != nil {
		return err
	}
	text, err := encode(envelope{formatName, Version, readable, key.cipher.Seal(nil, nil, secret, bytes.TrimSpace(readable))}, "  ")
	if err == nil {
		err = host.WriteFile(path, text, private())
	}
	if err != nil {
		return fmt.Errorf("Could not save the plan: %w", err)
	}
	return nil
}

func encode[T any](v T, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return out.Bytes(), err
}

// Open reads a plan's readable part, which needs no key.
func Open(path string) (*File, error) {
	f, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("Could not read the plan %s: %w", path, host.Cause(err))
	}
	return f, nil
}

func read(path string) (*File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decode(text)
}

func decode(text []byte) (*File, error) {
	f := &File{}
	// A field of the wrong type leaves the others read, so a later format still tells its version.
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &f.envelope)
	switch {
	case f.envelope.Format != formatName && !bytes.Contains(text, []byte(`"`+formatName+`"`)):
		return nil, errors.New("it is not a plan")
	case f.envelope.Version > Version:
		return nil, errLater
	case err == nil:
		err = json.Unmarshal(f.envelope.Plan, &f.Plan)
	}
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return f, nil
}

// Unlock returns the private part, if no part has been changed.
func (f *File) Unlock(key Key) (*Private, error) {
	var readable bytes.Buffer
	if err := json.Compact(&readable, f.envelope.Plan); err != nil {
		return nil, err
	}
	text, err := key.cipher.Open(nil, nil, f.envelope.Private, readable.Bytes())
	if err != nil {
		return nil, errors.New("it was edited, or was saved with another key")
	}
	hidden := &Private{}
	return hidden, json.Unmarshal(text, hidden)
}
