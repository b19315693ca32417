// Package schedule is the resource type that limits when others are applied.
//
//	schedule.go  the schema, the built-in schedules, and reading a declaration
//	due.go       whether a moment falls in a schedule
package schedule

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

func periods() []string { return []string{"hourly", "daily", "weekly", "monthly", "never"} }

// Schema describes the type.
func Schema() *resource.Schema {
	return &resource.Schema{
		Name: "schedule", ConfiguresRun: true,
		Doc: "Limits when the resources that name it in their `schedule` metaparameter are applied. It starts no run: " +
			"a run outside the schedule skips them. Every catalog has the schedules `hourly`, `daily`, `weekly`, " +
			"`monthly`, `never` and `puppet` (twice an hour).",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String", Doc: "What resources call the schedule."},
			{Name: "range", Type: "Variant[String, Array[String]]",
				Doc: "Times of day, as `HH[:MM[:SS]] - HH[:MM[:SS]]` in local time. A range may cross midnight."},
			{Name: "periodmatch", Values: []string{"number", "distance"}, Default: value.String("distance"),
				Doc: "Whether a period has passed when the calendar's hour, day, week or month is another (`number`), " +
					"or when that much time has gone by (`distance`)."},
			{Name: "period", Values: periods(),
				Doc: "How often a resource may be applied, counted from when it was last checked."},
			{Name: "repeat", Type: "Integer[1]", Default: value.Int(1),
				Doc: "How many times in a period a resource may be applied. Only for `distance`."},
			{Name: "weekday", Type: "Variant[String, Integer[0, 6], Array]",
				Doc: "Days of the week, as English names, their abbreviations, or 0 (Sunday) to 6. " +
					"A range that crosses midnight belongs to the day on which it begins."},
		},
	}
}

// BuiltIn returns the schedules that every catalog has.
func BuiltIn() []*catalog.Resource {
	declare := func(name, period string) *catalog.Resource {
		decl := &catalog.Resource{Type: "Schedule", Title: name, Kind: catalog.KindPrimitive, Tags: []string{"schedule", name}}
		decl.Set("period", value.String(period))
		return decl
	}
	all := []*catalog.Resource{declare("puppet", "hourly")}
	all[0].Set("repeat", value.Int(2))
	for _, period := range periods() {
		all = append(all, declare(period, period))
	}
	return all
}

type scheduleType struct{ schema *resource.Schema }

// New returns the type for one run.
func New(*resource.Run) resource.Type { return scheduleType{Schema()} }

func (t scheduleType) Schema() *resource.Schema { return t.schema }

func (t scheduleType) Declare(_ resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := t.schema.Read(decl)
	s := &schedule{
		Stateless: resource.Stateless(d.String("name")),
		period:    d.String("period"),
		byNumber:  d.String("periodmatch") == "number",
	}
	for _, text := range d.Strings("range") {
		s.ranges = append(s.ranges, readRange(d, text))
	}
	if d.Has("weekday") {
		s.weekdays = []time.Weekday{}
	}
	for _, text := range d.Strings("weekday") {
		s.weekdays = append(s.weekdays, readWeekday(d, text))
	}
	repeat, err := strconv.ParseUint(d.String("repeat"), 10, 31)
	switch {
	case err != nil || repeat == 0:
		d.Fail("repeat", "Repeat must be a number")
	case repeat != 1 && s.byNumber:
		d.Fail("repeat", "Repeat must be 1 unless periodmatch is 'distance', not 'number'")
	}
	s.repeat = int64(repeat)
	return s, d.Err()
}

func readRange(d *resource.Declaration, text string) (span [2]clock) {
	ends := strings.Split(text, "-")
	for i := range span {
		if len(ends) != 2 || !span[i].read(strings.TrimSpace(ends[i])) {
			d.Fail("range", "Invalid range value '%s'", text)
		}
		if hour := span[i][0]; hour > 23 {
			d.Fail("range", "Invalid hour '%d'", hour)
		}
		if minute := span[i][1]; minute > 59 {
			d.Fail("range", "Invalid minute '%d'", minute)
		}
	}
	return span
}

func (c *clock) read(text string) bool {
	for i, part := range strings.Split(text, ":") {
		n, err := strconv.ParseUint(part, 10, 16)
		if err != nil || i >= len(c) {
			return false
		}
		c[i] = int(n)
	}
	return true
}

func readWeekday(d *resource.Declaration, text string) time.Weekday {
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		stems := []string{name[:3], strings.TrimSuffix(name, "day")}
		if text == strconv.Itoa(int(day)) || slices.Contains(stems, strings.TrimSuffix(strings.ToLower(text), "day")) {
			return day
		}
	}
	d.Fail("weekday", "%s is not a valid day of the week", text)
	return 0
}
