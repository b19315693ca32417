package py

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Time is a date, or a date with a time of day.
type Time struct {
	time.Time
	HasClock, HasZone bool
}

// TypeName implements Value.
func (t Time) TypeName() string {
	if t.HasClock {
		return "datetime"
	}
	return "date"
}

// Microsecond returns the fraction of the second, as Python keeps it.
func (t Time) Microsecond() int { return t.Nanosecond() / 1000 }

// ISO returns the time in ISO 8601, with a separator between date and clock.
func (t Time) ISO(separator string) string {
	text := t.Format(time.DateOnly)
	if !t.HasClock {
		return text
	}
	text += separator + t.Format(time.TimeOnly)
	if t.Microsecond() != 0 {
		text += t.Format(".000000")
	}
	if t.HasZone {
		text += t.Format("-07:00")
	}
	return text
}

func (t Time) repr() string {
	fields := fmt.Sprintf("%d, %d, %d", t.Year(), t.Month(), t.Day())
	if t.HasClock {
		fields += fmt.Sprintf(", %d, %d", t.Hour(), t.Minute())
	}
	if t.Second() != 0 || t.Microsecond() != 0 {
		fields += ", " + strconv.Itoa(t.Second())
	}
	if t.Microsecond() != 0 {
		fields += ", " + strconv.Itoa(t.Microsecond())
	}
	return "datetime." + t.TypeName() + "(" + fields + ")"
}

// Strftime fills in the % directives of a format, in the C locale.
func (t Time) Strftime(format string) string {
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(format, "%")
		out.WriteString(literal)
		if !found {
			return out.String()
		}
		unpadded := take(&rest, "-") != 0
		if rest == "" {
			return out.String() + format[len(literal):]
		}
		text := t.directive(rest[0])
		for unpadded && len(text) > 1 && (text[0] == '0' || text[0] == ' ') {
			text = text[1:]
		}
		out.WriteString(text)
		format = rest[1:]
	}
}

// weekOfYear counts from 1 at the year's first such day. The days before it are in week 0.
func (t Time) weekOfYear(firstDay time.Weekday) string {
	intoWeek := int(t.Weekday()-firstDay+7) % 7
	return fmt.Sprintf("%02d", (t.YearDay()+6-intoWeek)/7)
}

func (t Time) directive(letter byte) string {
	switch letter {
	case '%':
		return "%"
	case 'f':
		return fmt.Sprintf("%06d", t.Microsecond())
	case 's':
		return strconv.FormatInt(t.Unix(), 10)
	case 'w':
		return strconv.Itoa(int(t.Weekday()))
	case 'u':
		return strconv.Itoa((int(t.Weekday())+6)%7 + 1)
	case 'V':
		_, week := t.ISOWeek()
		return fmt.Sprintf("%02d", week)
	case 'G':
		year, _ := t.ISOWeek()
		return strconv.Itoa(year)
	case 'U':
		return t.weekOfYear(time.Sunday)
	case 'W':
		return t.weekOfYear(time.Monday)
	case 'z', 'Z':
		if !t.HasZone {
			return ""
		}
	}
	layout, known := map[byte]string{
		'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'e': "_2", 'j': "002", 'H': "15", 'I': "03", 'M': "04",
		'S': "05", 'p': "PM", 'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'z': "-0700",
		'Z': "MST", 'F': time.DateOnly, 'T': time.TimeOnly, 'X': time.TimeOnly, 'R': "15:04", 'D': "01/02/06",
		'x': "01/02/06", 'c': time.ANSIC, 'n': "\n", 't': "\t",
	}[letter]
	if !known {
		Raise("the time format %%%c is not supported", letter)
	}
	return t.Format(layout)
}
