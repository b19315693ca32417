package stdlib

import (
	"strings"
	"time"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

// Ruby guesses at any text. Only the forms that programs print are read here.
var isoTime = wholePattern(`(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?(?: ?(Z|UTC|GMT|[-+]\d\d:?\d\d))?)?`)

func parseTime(c *call, text string) object {
	text = strings.TrimSpace(text)
	match := isoTime().FindStringSubmatch(text)
	if match != nil {
		var reading clock
		for i := range reading {
			reading[i] = numeral(match[i+1])
		}
		return timeInZone(c, reading, numeral((match[7] + "000000000")[:9]), match[8])
	}
	// In OpenSSL's form the zone follows the year, and there Ruby overlooks it. The other is HTTP's.
	for layout, zone := range map[string]string{"Jan _2 15:04:05 2006 GMT": "", "Mon, 02 Jan 2006 15:04:05 GMT": "GMT"} {
		parsed, err := time.Parse(layout, text)
		if err == nil && parsed.Format(layout) == text {
			return timeInZone(c, clockOf(parsed), 0, zone)
		}
	}
	interp.Decline("a time in a form that Ruby has to guess at")
	return nil
}

// timeInZone gives a local time if the offset is the local one, as Ruby does.
func timeInZone(c *call, reading clock, nanoseconds int, zone string) object {
	switch zone {
	case "":
		return newTime(reading.in(localZone(c), nanoseconds))
	case "Z", "UTC", "-00:00", "-0000":
		return newTime(reading.in(time.UTC, nanoseconds))
	}
	offset, known := rubyfmt.ZoneOffset(zone)
	if !known {
		interp.Decline("this time zone")
	}
	t := reading.in(time.FixedZone("", offset), nanoseconds)
	local := t.In(localZone(c))
	_, localOffset := local.Zone()
	if localOffset == offset {
		return newTime(local)
	}
	return newTime(t)
}

func parseISOTime(c *call) (object, error) {
	match := isoTime().FindStringSubmatch(c.Text(0))
	if match == nil || match[6] == "" || strings.Contains(match[0], " ") || len(match[8]) == len("UTC") {
		c.Unknown()
	}
	return parseTime(c, c.Text(0)), nil
}

// datedFormat matches the formats that begin with a whole date, so that Ruby takes nothing from today's.
var datedFormat = wholePattern(`(%F|%Y[-/]?%m[-/]?%d|%d[-/.]%m[-/.]%Y|%m/%d/%Y)([ T]?(%T|%H:?%M(:?%S)?))?`)

func readByFormat(c *call) clock {
	parsed, _, ok := rubyfmt.Strptime(c.Text(0), c.Text(1))
	if !ok || !datedFormat().MatchString(c.Text(1)) || rubyfmt.Strftime(parsed, c.Text(1)) != c.Text(0) {
		c.Unknown()
	}
	return clockOf(parsed)
}

func parseTimeByFormat(c *call) (object, error) { return timeInZone(c, readByFormat(c), 0, ""), nil }

// isRealMoment reports whether a date or a time in YAML is in a usual form, and exists.
func isRealMoment(text string) bool {
	match := isoTime().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err == nil && numeral(match[4]) < 24 && numeral(match[5]) < 60 && numeral(match[6]) < 60 &&
		(len(match[8]) < len("+00") || numeral(match[8][1:3]) < 24 && numeral(match[8][len(match[8])-2:]) < 60)
}
