package report

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// StateVersion is the version of the state file's format.
const StateVersion = 1

// OpenState reads the state file; a missing one is empty. A damaged one is set
// aside, with an error in the log. One that cannot be read, or that a later
// release wrote, is an error, since saving over it would lose it.
func OpenState(path string, log diag.Logger) (*State, error) {
	state, err := readState(path, log)
	if err != nil {
		return state, err
	}
	return state, state.replayOwed(path)
}

func readState(path string, log diag.Logger) (*State, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return NewState(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("Could not read the state file: %w", err)
	}
	state, err := decodeState(string(content))
	if errors.Is(err, errLaterVersion) {
		return nil, fmt.Errorf("Could not read the state file %s: %w", path, err)
	}
	if err != nil {
		log.Log(diag.Entry{Level: diag.Err, Message: fmt.Sprintf("State file %s is corrupt (%v); replacing", path, err)})
		return NewState(), os.Rename(path, path+".bad")
	}
	return state, nil
}

var errLaterVersion = errors.New("a later release of bunraku wrote it")

func decodeState(content string) (*State, error) {
	data, err := json.ParseString(content)
	if err != nil {
		return nil, err
	}
	top, _ := data.(*value.Hash)
	version, resources := field[value.Int](top, "version"), field[*value.Hash](top, "resources")
	if version > StateVersion {
		return nil, errLaterVersion
	}
	if version < 1 || resources == nil {
		return nil, errors.New("it has no version or no resources")
	}
	state := &State{records: make(map[string]*Record, resources.Len()), salt: string(field[value.String](top, "salt"))}
	for label, v := range resources.All() {
		fields, ok := v.(*value.Hash)
		if !ok {
			return nil, fmt.Errorf("the entry for %s is not an object", label)
		}
		state.records[label.String()] = &Record{
			Checked:     fromUnix(field[value.Int](fields, "checked")),
			Synced:      fromUnix(field[value.Int](fields, "synced")),
			Audited:     field[*value.Hash](fields, "audited"),
			Observed:    field[*value.Hash](fields, "observed"),
			Enforced:    field[*value.Hash](fields, "enforced"),
			RefreshOwed: bool(field[value.Bool](fields, "refresh_owed")),
		}
	}
	return state, nil
}

// field returns the zero T for a field that is missing or of another type.
func field[T value.Value](hash *value.Hash, name string) T {
	v, _ := hash.Field(name)
	typed, _ := v.(T)
	return typed
}

func fromUnix(seconds value.Int) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0)
}

// Encode returns the content of the state file.
func (s *State) Encode() ([]byte, error) {
	resources := value.NewHash(len(s.records))
	for _, label := range slices.Sorted(maps.Keys(s.records)) {
		resources.SetField(label, s.records[label].data())
	}
	top := value.NewHash(3).SetField("version", value.Int(StateVersion))
	if s.salt != "" {
		top.SetField("salt", value.String(s.salt))
	}
	out, err := json.AppendIndented(nil, top.SetField("resources", resources))
	return append(out, '\n'), err
}

func (r *Record) data() *value.Hash {
	fields := value.NewHash(2)
	setTime := func(name string, t time.Time) {
		if !t.IsZero() {
			fields.SetField(name, value.Int(t.Unix()))
		}
	}
	setHash := func(name string, hash *value.Hash) {
		if hash.Len() > 0 {
			fields.SetField(name, hash)
		}
	}
	setTime("checked", r.Checked)
	setTime("synced", r.Synced)
	setHash("audited", r.Audited)
	setHash("observed", r.Observed)
	setHash("enforced", r.Enforced)
	if r.RefreshOwed {
		fields.SetField("refresh_owed", value.Bool(true))
	}
	return fields
}
