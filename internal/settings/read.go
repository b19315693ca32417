package settings

import (
	"strconv"
	"time"

	"bunraku/internal/settings/setting"
)

// SetByFlag reports whether the command line gave a setting.
func (s *Settings) SetByFlag(key setting.Key) bool {
	_, ok := s.flags[key.Setting().Name]
	return ok
}

// IsSet reports whether the command line or puppet.conf gave a setting.
func (s *Settings) IsSet(key setting.Key) bool {
	_, ok := s.file[key.Setting().Name]
	return ok || s.SetByFlag(key)
}

// String returns a setting of any kind as text. A path is absolute.
func (s *Settings) String(key setting.Key) string {
	// Only a value that a user gave can fail to resolve, and no Settings is made without checking those.
	text, _ := s.resolve(key.Setting().Name, nil)
	return text
}

// Bool returns a Boolean setting.
func (s *Settings) Bool(key setting.BoolKey) bool { return s.String(key) == "true" }

// Int returns an Integer setting.
func (s *Settings) Int(key setting.IntKey) int {
	n, _ := strconv.Atoi(s.String(key))
	return n
}

// Duration returns a Duration setting. "unlimited" is setting.Unlimited.
func (s *Settings) Duration(key setting.DurationKey) time.Duration {
	d, _ := setting.ParseDuration(s.String(key))
	return d
}

// List returns the items of a List setting, or the folders of a PathList.
func (s *Settings) List(key setting.ListKey) []string {
	if key.Kind == setting.PathList {
		return setting.SplitList(s.String(key), ":")
	}
	return setting.SplitList(s.String(key), ",")
}

// Flags returns, by name, those of some settings that the command line gave.
func (s *Settings) Flags(keys ...setting.Key) map[string]string {
	given := map[string]string{}
	for _, key := range keys {
		if s.SetByFlag(key) {
			given[key.Setting().Name] = s.String(key)
		}
	}
	return given
}

// WithoutFlags returns stored settings, less those that the command line overrules.
func (s *Settings) WithoutFlags(stored map[string]string) map[string]string {
	rest := map[string]string{}
	for name, text := range stored {
		if _, overruled := s.flags[name]; !overruled {
			rest[name] = text
		}
	}
	return rest
}
