package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// outcomes are those of a run, from the bottom of a column up. Failures lie on the axis, where their heights can be compared.
var outcomes = []string{"failed", "changed", "pending", "unchanged"}

// period is a choice of how far back to look.
type period struct {
	Name, Words string
	// Hours is its length, and step that of one column.
	Hours, step int
}

var periods = []period{{"24h", "24 hours", 24, 1}, {"3d", "3 days", 72, 3}, {"14d", "14 days", 336, 12}}

func (r *request) period() (period, error) {
	name := cmp.Or(r.Param("period"), periods[0].Name)
	at := slices.IndexFunc(periods, func(p period) bool { return p.Name == name })
	if at < 0 {
		return period{}, badRequest("There is no period %.40q. There are 24h, 3d and 14d.", name)
	}
	return periods[at], nil
}

// runChart is the runs of a period, as stacked columns.
type runChart struct {
	Period  period
	Periods []period
	Columns []column
	Totals  []total
	// Top is the number of runs at the chart's upper edge, and Middle half of that.
	Top, Middle, Runs int
}

type column struct {
	Link, Tick, Summary string
	Segments            []segment
}

// segment is one outcome's part of a column, in percent from the top.
type segment struct{ Outcome, Y, Height string }

type total struct {
	Outcome, Link string
	Runs          int
}

func runsLink(r *request, from time.Time, hours int, outcome string) string {
	return r.Link("/reports", "from", from.UTC().Format(hourLayout), "hours", strconv.Itoa(hours), "status", outcome)
}

func chartRuns(r *request) (runChart, error) {
	chosen, err := r.period()
	if err != nil {
		return runChart{}, err
	}
	step, columns := time.Duration(chosen.step)*time.Hour, chosen.Hours/chosen.step
	start := r.now.UTC().Truncate(step).Add(step - time.Duration(chosen.Hours)*time.Hour)
	counts, err := r.Store.RunCounts(r.ctx, r.Env, start)
	runs, heights, totals := make([]map[string]int, columns), make([]int, columns), map[string]int{}
	for i := range runs {
		runs[i] = map[string]int{}
	}
	chart := runChart{Period: chosen, Periods: periods}
	for _, c := range counts {
		at := int(c.Hour.Sub(start) / step)
		if at < columns {
			runs[at][c.Outcome] += c.Runs
			heights[at] += c.Runs
			totals[c.Outcome] += c.Runs
			chart.Runs += c.Runs
		}
	}
	chart.Middle = roundUp((slices.Max(heights) + 1) / 2)
	chart.Top = 2 * chart.Middle
	for i := range runs {
		from := start.Add(time.Duration(i) * step)
		c := newColumn(from, runs[i], chart.Top)
		c.Link = runsLink(r, from, chosen.step, "")
		if i%4 == 0 && chosen.step == 1 {
			c.Tick = from.Format("15:04")
		} else if from.Hour() == 0 && chosen.step > 1 && (chosen.step < 12 || i/2%3 == 0) {
			c.Tick = from.Format("2 Jan")
		}
		chart.Columns = append(chart.Columns, c)
	}
	for _, outcome := range outcomes {
		chart.Totals = append(chart.Totals, total{outcome, runsLink(r, start, chosen.Hours, outcome), totals[outcome]})
	}
	return chart, err
}

func newColumn(from time.Time, runs map[string]int, top int) column {
	// One failure among thousands of runs must still be seen.
	least := float64(top) / 70
	var c column
	var parts []string
	room := float64(top)
	for _, outcome := range outcomes {
		if runs[outcome] == 0 {
			continue
		}
		height := min(max(float64(runs[outcome]), least), room)
		room -= height
		c.Segments = append(c.Segments, segment{outcome, percent(room, float64(top)), percent(height, float64(top))})
		parts = append(parts, number(runs[outcome])+" "+outcome)
	}
	c.Summary = fmt.Sprintf("%s: %s", from.Format("2 Jan, 15:04"), cmp.Or(strings.Join(parts, ", "), "no runs"))
	return c
}

// roundUp returns the least round number, such as 3, 25 or 400, that is at least n and 1.
func roundUp(n int) int {
	for unit := 1; ; unit *= 10 {
		for _, tenths := range []int{10, 12, 15, 20, 25, 30, 40, 50, 60, 80} {
			if unit*tenths/10 >= n {
				return unit * tenths / 10
			}
		}
	}
}

// bar is one row of a bar chart. Link may be empty.
type bar struct {
	Label, Link, Amount, Width string
	size                       float64
}

// scaled sets the widths, so that the longest bar fills its row.
func scaled(bars []bar) []bar {
	var longest float64
	for _, b := range bars {
		longest = max(longest, b.size)
	}
	for i, b := range bars {
		bars[i].Width = percent(max(b.size, longest/200), longest)
	}
	return bars
}

// longestFirst returns the longest few of some bars. Equal ones keep their order.
func longestFirst(bars []bar, most int) []bar {
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.size, a.size) })
	return bars[:min(len(bars), most)]
}
