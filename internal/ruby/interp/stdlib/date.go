package stdlib

import (
	"strings"
	"time"

	"bunraku/internal/ruby/interp"
)

var (
	dateClass     = interp.BuiltinClass("Date", interp.ObjectClass, interp.ComparableModule)
	dateTimeClass = interp.BuiltinClass("DateTime", dateClass)
	dateError     = interp.BuiltinClass("Date::Error", interp.ArgumentError)
)

const secondsPerDay = 24 * 60 * 60

// date is a Date, held as its midnight in UTC.
type date struct{ midnight time.Time }

// Class implements interp.Object.
func (*date) Class() *interp.Class { return dateClass }

// HashKey implements interp.Keyed.
func (d *date) HashKey() string { return d.String() }

func (d *date) String() string { return d.midnight.Format(time.DateOnly) }

// dateOf declines before the Gregorian calendar, since Ruby then counts by the Julian one.
func dateOf(t time.Time) *date {
	if t.Year() < 1600 || t.Year() > 9999 {
		interp.Decline("a date that is very far from now")
	}
	return &date{time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)}
}

func parseDate(text string) *date {
	parsed, err := time.Parse(time.DateOnly, text)
	if err != nil {
		interp.Decline("a date in a form that Ruby has to guess at")
	}
	return dateOf(parsed)
}

func dateLibrary() interp.Library {
	table := aliased(methods{
		"to_s iso8601 xmlschema": textGetter((*date).String),
		"to_date":                returnSelf,
		"succ next":              getter(func(d *date) object { return d.after(1) }),
		"+":                      method(func(c *call, d *date) (object, error) { return d.after(c.Int(0)), nil }),
		"-":                      method(func(c *call, d *date) (object, error) { return d.after(-c.Int(0)), nil }),
		"to_time": method(func(c *call, d *date) (object, error) {
			return timeInZone(c, clockOf(d.midnight), 0, ""), nil
		}),
		"strftime": method(func(c *call, d *date) (object, error) {
			if strings.Contains(c.Text(0), "%Z") {
				c.Unknown()
			}
			return strftime(c, d.midnight), nil
		}),
		"<=>": method(func(c *call, d *date) (object, error) {
			return interp.Int(d.midnight.Compare(interp.ArgAs[*date](c, 0).midnight)), nil
		}),
	})
	addCalendarFields(table, func(d *date) time.Time { return d.midnight })
	return interp.Library{Features: []string{"date"}, Definitions: definitions{
		{Class: dateClass, Methods: table, ClassMethods: aliased(methods{
			"today":         dateMaker(func(c *call) *date { return dateOf(now(c)) }),
			"new civil":     dateMaker(func(c *call) *date { return dateOf(clock{c.Int(0), c.Int(1), c.Int(2)}.in(time.UTC, 0)) }),
			"parse iso8601": dateMaker(func(c *call) *date { return parseDate(c.Text(0)) }),
			"strptime":      dateMaker(func(c *call) *date { return dateOf(readByFormat(c).in(time.UTC, 0)) }),
		})},
	}}.WithClasses(dateTimeClass, dateError)
}

// dateMaker makes a method of Date that DateTime does not inherit.
func dateMaker(build func(c *call) *date) interp.Native {
	return func(c *call) (object, error) {
		if c.Self != object(dateClass) {
			c.Unknown()
		}
		return build(c), nil
	}
}

func (d *date) after(days int) *date {
	const most = 1 << 22
	return dateOf(d.midnight.AddDate(0, 0, max(-most, min(days, most))))
}
