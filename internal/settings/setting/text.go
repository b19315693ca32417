package setting

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Check says why text, already interpolated, is not a value of the setting.
func (d *Definition) Check(text string) error {
	text = d.Normalize(text)
	expected := ""
	switch {
	case text == "" && d.Default == "" && d.Kind != Boolean:
	case d.Kind == Boolean && text != "true" && text != "false":
		expected = "true or false"
	case d.Kind == Integer:
		if n, err := strconv.Atoi(text); err != nil {
			expected = "a whole number"
		} else if d.Most != 0 && (n < 1 || n > d.Most) {
			expected = "a number from 1 to " + strconv.Itoa(d.Most)
		}
	case d.Kind == Duration:
		if _, ok := ParseDuration(text); !ok {
			expected = "a duration such as 30, 30s, 5m, 2h, 1d or 1y"
		}
	case d.Support != Unsupported && d.Choices != nil && !slices.Contains(d.Choices, text):
		expected = "one of " + strings.Join(d.Choices, ", ")
	case d.Name == "certname" && text != strings.ToLower(text):
		return fmt.Errorf("Certificate names must be lower case, and '%s' is not", text)
	}
	if expected != "" {
		return fmt.Errorf("Invalid value '%s' for setting %s: expected %s", text, d.Name, expected)
	}
	return nil
}

// CheckSupport says why we cannot obey a value of the setting.
func (d *Definition) CheckSupport(text string) error {
	if d.Support != Unsupported || text == d.Default || slices.Contains(d.Choices, text) {
		return nil
	}
	return fmt.Errorf("The setting %s = %s is not supported. %s", d.Name, text, d.Doc)
}

// Normalize returns text in its usual form: a Boolean in lower case, and a path absolute.
func (d *Definition) Normalize(text string) string {
	switch d.Kind {
	case Boolean:
		return strings.ToLower(text)
	case Path:
		return Absolute(text, "")
	case PathList:
		paths := SplitList(text, ":")
		for i, path := range paths {
			paths[i] = Absolute(path, "")
		}
		return strings.Join(paths, ":")
	}
	return text
}

// Absolute expands "~" and resolves a relative path against base, or against
// the working folder if base is empty.
func Absolute(path, base string) string {
	if path == "" {
		return ""
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			path = home + path[1:]
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// SplitList returns the items between separators, trimmed, without the empty ones.
func SplitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// ParseDuration reads the text of a Duration.
func ParseDuration(text string) (time.Duration, bool) {
	if text == "unlimited" {
		return Unlimited, true
	}
	const day = 24 * time.Hour
	unit, digits := time.Second, text
	if n := len(text) - 1; n > 0 {
		if i := strings.IndexByte("smhdy", text[n]); i >= 0 {
			unit, digits = [...]time.Duration{time.Second, time.Minute, time.Hour, day, 365 * day}[i], text[:n]
		}
	}
	count, err := strconv.ParseUint(digits, 10, 63)
	if err != nil {
		return 0, false
	}
	if time.Duration(count) > Unlimited/unit {
		return Unlimited, true
	}
	return time.Duration(count) * unit, true
}
