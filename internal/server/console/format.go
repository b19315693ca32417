package console

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bunraku/internal/diag"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"static": staticLink, "number": number, "count": count, "ago": ago, "duration": duration,
		"nodeLink": nodeLink, "pathEscape": url.PathEscape, "place": place, "label": label, "text": diag.Printable,
		"utc":   func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
		"clock": func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"iso":   func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"steps": func(path string) []string { return strings.SplitAfter(path, "/") },
		"list":  func(items ...string) []string { return items },
	}
}

func nodeLink(name string) string { return "/nodes/" + url.PathEscape(name) }

// number groups digits in threes.
func number(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0 && n > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func ago(t time.Time) string {
	const day = 24 * time.Hour
	age := time.Since(t)
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 2*day:
		return count(int(age/time.Hour), "hour") + " ago"
	}
	return count(int(age/day), "day") + " ago"
}

func duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
}

// place returns FILE:LINE, with the file's path from its environment on.
func place(file string, line int64) string {
	_, within, found := strings.Cut(file, "/environments/")
	if found {
		file = within
	}
	if file != "" && line > 0 {
		file += ":" + strconv.FormatInt(line, 10)
	}
	return diag.Printable(file)
}

// label turns a name such as passed_over into words.
func label(name string) string {
	if name == "" || name[0] >= utf8.RuneSelf {
		return name
	}
	return strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " ")
}

// clip shortens a text whose secrets are hidden already: a secret that is cut in two would not be found.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// matches reports whether a text has what was searched for, in any case.
func matches(text, search string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(search))
}

func percent(part, whole float64) string {
	if whole <= 0 {
		return "0%"
	}
	return fmt.Sprintf("%.2f%%", 100*part/whole)
}
