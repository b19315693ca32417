package querysql

import (
	"fmt"
	"strings"
	"time"
)

// numbers are the parts of a format that give a number. Of two that begin alike, the longer comes first.
var numbers = []struct {
	mark  string
	width int
	of    func(time.Time) int
}{
	{"YYYY", 4, time.Time.Year},
	{"YY", 2, func(t time.Time) int { return t.Year() % 100 }},
	{"IYYY", 4, isoYear},
	{"IW", 2, isoWeek},
	{"ID", 1, func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }},
	{"WW", 2, func(t time.Time) int { return (t.YearDay() + 6) / 7 }},
	{"Q", 1, func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
	{"MM", 2, func(t time.Time) int { return int(t.Month()) }},
	{"DDD", 3, time.Time.YearDay},
	{"DD", 2, time.Time.Day},
	{"D", 1, func(t time.Time) int { return int(t.Weekday()) + 1 }},
	{"HH24", 2, time.Time.Hour},
	{"HH12", 2, clockHour},
	{"HH", 2, clockHour},
	{"MI", 2, time.Time.Minute},
	{"MS", 3, func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	{"US", 6, func(t time.Time) int { return t.Nanosecond() / 1e3 }},
	{"SS", 2, time.Time.Second},
}

// words are the parts of a format that give a word, in the case that they are written in.
var words = []struct {
	mark, layout string
	width        int
}{{"MONTH", "January", 9}, {"MON", "Jan", 0}, {"DAY", "Monday", 9}, {"DY", "Mon", 0}, {"AM", "PM", 0}, {"PM", "PM", 0}}

func clockHour(t time.Time) int { return (t.Hour()+11)%12 + 1 }

func isoYear(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

// toChar writes a time as PostgreSQL's to_char does. What is not a part of a format stands for itself.
func toChar(t time.Time, format string) string {
	var out strings.Builder
	for format != "" {
		if format[0] == '"' {
			literal, rest, _ := strings.Cut(format[1:], `"`)
			out.WriteString(literal)
			format = rest
			continue
		}
		rest, unpadded := strings.CutPrefix(format, "FM")
		text, length := formatPart(t, rest, unpadded)
		out.WriteString(text)
		format = rest[length:]
	}
	return out.String()
}

// formatPart returns what the start of a format gives, and how long that start is.
func formatPart(t time.Time, format string, unpadded bool) (string, int) {
	starts := func(mark string) bool {
		return len(format) >= len(mark) && strings.EqualFold(format[:len(mark)], mark)
	}
	padding := func(width int) int {
		if unpadded {
			return 0
		}
		return width
	}
	for _, word := range words {
		if !starts(word.mark) {
			continue
		}
		text := fmt.Sprintf("%-*s", padding(word.width), t.Format(word.layout))
		switch format[:len(word.mark)] {
		case word.mark:
			text = strings.ToUpper(text)
		case strings.ToLower(word.mark):
			text = strings.ToLower(text)
		}
		return text, len(word.mark)
	}
	for _, number := range numbers {
		if starts(number.mark) {
			return fmt.Sprintf("%0*d", padding(number.width), number.of(t)), len(number.mark)
		}
	}
	length := min(1, len(format))
	return format[:length], length
}
