package stdlib

import (
	"math"
	"math/big"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

var timeClass = interp.BuiltinClass("Time", interp.ObjectClass, interp.ComparableModule)

// rubyTime is a Time in whole nanoseconds. What would be finer is declined.
type rubyTime struct {
	interp.Header
	time.Time
}

// Class implements interp.Object.
func (*rubyTime) Class() *interp.Class { return timeClass }

// Copy implements interp.Copier.
func (t *rubyTime) Copy() object { return &rubyTime{Time: t.Time} }

// HashKey implements interp.Keyed.
func (t *rubyTime) HashKey() string { return t.UTC().Format(time.RFC3339Nano) }

// newTime declines beyond the years in which Go and the C library agree about every zone.
func newTime(t time.Time) *rubyTime {
	if t.Year() < 1 || t.Year() > 9999 || t.Location() == time.Local && t.Year() < 1902 {
		interp.Decline("a time that is very far from now")
	}
	return &rubyTime{Time: t.Round(0)}
}

// localZone declines if the zone may not be the one that Ruby has.
func localZone(c *call) *time.Location {
	zone, isSet := ProcessOf(c.VM).Getenv("TZ")
	original, wasSet := os.LookupEnv("TZ")
	if zone != original || isSet != wasSet || zone != "UTC" && isSet && time.Local.String() == "UTC" {
		interp.Decline("a time zone that is set in the environment")
	}
	return time.Local
}

func timeLibrary() interp.Library {
	return interp.Library{Features: []string{"time"}, Definitions: definitions{
		{Class: timeClass, Methods: timeFields(), ClassMethods: aliased(methods{
			"now":               func(c *call) (object, error) { return newTime(now(c)), nil },
			"new":               newTimeOfFields,
			"at":                timeAt,
			"utc gm":            func(c *call) (object, error) { return timeOfFields(c, time.UTC), nil },
			"local mktime":      func(c *call) (object, error) { return timeOfFields(c, localZone(c)), nil },
			"parse":             func(c *call) (object, error) { return parseTime(c, c.Text(0)), nil },
			"iso8601 xmlschema": parseISOTime,
			"strptime":          parseTimeByFormat,
		})},
		{Class: timeClass, Methods: timeOperators()},
	}}
}

func timeFields() methods {
	table := aliased(methods{
		"to_i tv_sec":       intGetter(func(t *rubyTime) int { return int(t.Unix()) }),
		"to_f":              getter(func(t *rubyTime) object { return secondsBetween(time.Unix(0, 0), t.Time) }),
		"hour":              intGetter((*rubyTime).Hour),
		"min":               intGetter((*rubyTime).Minute),
		"sec":               intGetter((*rubyTime).Second),
		"usec tv_usec":      intGetter(func(t *rubyTime) int { return t.Nanosecond() / 1000 }),
		"nsec tv_nsec":      intGetter((*rubyTime).Nanosecond),
		"utc? gmt?":         predicate((*rubyTime).isUTC),
		"dst? isdst":        predicate((*rubyTime).IsDST),
		"to_s":              textGetter(func(t *rubyTime) string { return t.show(time.DateTime) }),
		"inspect":           textGetter(func(t *rubyTime) string { return t.show(time.DateTime + ".999999999") }),
		"httpdate":          textGetter(func(t *rubyTime) string { return t.UTC().Format("Mon, 02 Jan 2006 15:04:05 GMT") }),
		"ctime asctime":     textGetter(func(t *rubyTime) string { return t.Format(time.ANSIC) }),
		"iso8601 xmlschema": method(formatISOTime),
		"strftime":          method(func(c *call, t *rubyTime) (object, error) { return strftime(c, t.Time), nil }),
		"to_time":           returnSelf,
		"to_date":           getter(func(t *rubyTime) object { return dateOf(t.Time) }),
		"utc_offset gmt_offset gmtoff": intGetter(func(t *rubyTime) int {
			_, offset := t.Zone()
			return offset
		}),
		"zone": getter(func(t *rubyTime) object {
			name, _ := t.Zone()
			return textOrNil(name, name != "")
		}),
	})
	addCalendarFields(table, func(t *rubyTime) time.Time { return t.Time })
	return table
}

// addCalendarFields adds the methods that Time and Date share.
func addCalendarFields[T object](table methods, moment func(T) time.Time) {
	table["year"] = intGetter(func(self T) int { return moment(self).Year() })
	table["month"] = intGetter(func(self T) int { return int(moment(self).Month()) })
	table["day"] = intGetter(func(self T) int { return moment(self).Day() })
	table["yday"] = intGetter(func(self T) int { return moment(self).YearDay() })
	table["wday"] = intGetter(func(self T) int { return int(moment(self).Weekday()) })
	table["mon"], table["mday"] = table["month"], table["day"]
	for day := range time.Saturday + 1 {
		table[strings.ToLower(day.String())+"?"] = predicate(func(self T) bool { return moment(self).Weekday() == day })
	}
}

func timeOperators() methods {
	return aliased(methods{
		"+": method(func(c *call, t *rubyTime) (object, error) { return later(c, t.Time, 1), nil }),
		"-": method(func(c *call, t *rubyTime) (object, error) {
			other, isTime := c.Arg(0).(*rubyTime)
			if isTime {
				return secondsBetween(other.Time, t.Time), nil
			}
			return later(c, t.Time, -1), nil
		}),
		"<=>": method(func(c *call, t *rubyTime) (object, error) {
			return interp.Int(t.Compare(interp.ArgAs[*rubyTime](c, 0).Time)), nil
		}),
		"== eql?": method(func(c *call, t *rubyTime) (object, error) {
			other, isTime := c.Arg(0).(*rubyTime)
			return interp.Bool(isTime && t.Equal(other.Time)), nil
		}),
		"getutc getgm": getter(func(t *rubyTime) object { return newTime(t.UTC()) }),
		"getlocal":     method(func(c *call, t *rubyTime) (object, error) { return newTime(t.In(zoneArg(c, 0))), nil }),
		"utc gmtime":   method(func(c *call, t *rubyTime) (object, error) { return t.moveTo(c, time.UTC), nil }),
		"localtime":    method(func(c *call, t *rubyTime) (object, error) { return t.moveTo(c, zoneArg(c, 0)), nil }),
	})
}

func (t *rubyTime) isUTC() bool { return t.Location() == time.UTC }

func (t *rubyTime) moveTo(c *call, zone *time.Location) object {
	c.Modify(t)
	t.Time = newTime(t.In(zone)).Time
	return t
}

func (t *rubyTime) show(layout string) string {
	if t.isUTC() {
		return t.Format(layout) + " UTC"
	}
	return t.Format(layout + " -0700")
}

// zoneArg reads an offset such as "+01:00". Without one it returns the local zone.
func zoneArg(c *call, i int) *time.Location {
	if !c.Has(i) {
		return localZone(c)
	}
	parsed, err := time.Parse("-07:00", c.Text(i))
	_, offset := parsed.Zone()
	if err != nil || c.Text(i) == "-00:00" || c.Text(i) != parsed.Format("-07:00") || max(offset, -offset) >= secondsPerDay {
		c.Unknown()
	}
	return time.FixedZone("", offset)
}

// secondsBetween rounds as Ruby does: it converts the nanoseconds, and then divides.
func secondsBetween(from, to time.Time) object {
	nanoseconds := new(big.Int).Mul(big.NewInt(to.Unix()-from.Unix()), big.NewInt(int64(time.Second)))
	nanoseconds.Add(nanoseconds, big.NewInt(int64(to.Nanosecond()-from.Nanosecond())))
	if to.Nanosecond() == from.Nanosecond() {
		return interp.Float(to.Unix() - from.Unix())
	}
	rounded, _ := nanoseconds.Float64()
	return interp.Float(rounded / float64(time.Second))
}

// later adds the seconds in the first argument, or takes them away.
func later(c *call, t time.Time, sign float64) object {
	const most, finestPart = 1 << 40, 512
	var seconds float64
	switch given := c.Arg(0).(type) {
	case interp.Int:
		seconds = sign * float64(given)
	case interp.Float:
		seconds = sign * float64(given)
	default:
		c.Unknown()
	}
	whole, fraction := math.Modf(seconds)
	// A finer part of a second than this is no whole number of nanoseconds.
	if math.Abs(seconds) > most || fraction*finestPart != math.Trunc(fraction*finestPart) {
		c.Unknown()
	}
	return newTime(time.Unix(t.Unix()+int64(whole), int64(t.Nanosecond())+int64(fraction*float64(time.Second))).In(t.Location()))
}

func timeAt(c *call) (object, error) {
	other, isTime := c.Arg(0).(*rubyTime)
	if isTime {
		return other.Copy(), nil
	}
	return later(c, time.Unix(0, 0).In(localZone(c)), 1), nil
}

func now(c *call) time.Time {
	return time.Now().In(localZone(c))
}

func newTimeOfFields(c *call) (object, error) {
	if !c.Has(0) {
		return newTime(now(c)), nil
	}
	return timeOfFields(c, zoneArg(c, 6)), nil
}

// timeOfFields reads a year, and as many of the fields down to seconds as were given.
func timeOfFields(c *call, zone *time.Location) object {
	fields := clock{c.Int(0), 1, 1}
	for i := 1; i < len(fields) && c.Has(i); i++ {
		fields[i] = c.Int(i)
	}
	return newTime(fields.in(zone, 0))
}

// clock is a year, month, day, hour, minute and second.
type clock [6]int

func clockOf(t time.Time) clock {
	return clock{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
}

// in declines for a reading that does not exist in a zone, or that is near a change of its clocks.
func (k clock) in(zone *time.Location, nanoseconds int) time.Time {
	t := time.Date(k[0], time.Month(k[1]), k[2], k[3], k[4], k[5], nanoseconds, zone)
	_, before := t.AddDate(0, 0, -1).Zone()
	_, after := t.AddDate(0, 0, 1).Zone()
	if clockOf(t) != k || before != after {
		interp.Decline("a time that does not exist, or may be ambiguous")
	}
	return t
}

func formatISOTime(c *call, t *rubyTime) (object, error) {
	layout := "2006-01-02T15:04:05"
	if c.Has(0) && c.Int(0) > 9 {
		c.Unknown()
	}
	if c.Has(0) && c.Int(0) > 0 {
		layout += "." + strings.Repeat("0", c.Int(0))
	}
	if t.isUTC() {
		return interp.NewString(t.Format(layout) + "Z"), nil
	}
	return interp.NewString(t.Format(layout + "-07:00")), nil
}

// usualDirectives matches the formats that rubyfmt is known to treat as Time and Date both do.
var usualDirectives = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([^%]|%[-0_^]?[YCymdejHkIlMSsuwVUWGgAaBbhpP]|%[LcDxFTXRrnt%Z]|%[1-9]?N|%:{0,2}z)*$`)
})

func strftime(c *call, t time.Time) object {
	if !usualDirectives().MatchString(validText(c, 0)) {
		c.Unknown()
	}
	return newText(c, rubyfmt.Strftime(t, c.Text(0)))
}

// numeral reads digits that a pattern has matched. None are 0.
func numeral(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
