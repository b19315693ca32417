package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// summary returns the groups of last_run_summary.yaml, for a run that ended at a time.
func (r *Report) summary(end time.Time) []Metric {
	mode, initial := "user", r.Environment
	if r.InitialEnvironment != "" {
		mode, initial = "agent", r.InitialEnvironment
	}
	groups := []Metric{
		{"version", []Measure{{"config", plain(r.ConfigurationVersion)}, {"puppet", value.String(r.puppetVersion())}}},
		{"application", []Measure{
			{"run_mode", value.String(mode)},
			{"initial_environment", text(initial)},
			{"converged_environment", text(r.Environment)},
		}},
	}
	for _, metric := range r.Metrics() {
		slices.SortFunc(metric.Measures, func(a, b Measure) int { return strings.Compare(label(a.Name), label(b.Name)) })
		if metric.Name == "time" {
			metric.Measures = append(metric.Measures, Measure{"last_run", value.Int(end.Unix())})
		}
		groups = append(groups, metric)
	}
	return groups
}

// SummaryYAML returns the content of last_run_summary.yaml.
func (r *Report) SummaryYAML(end time.Time) []byte {
	data := value.NewHash(6)
	for _, group := range r.summary(end) {
		fields := value.NewHash(len(group.Measures))
		for _, m := range group.Measures {
			fields.SetField(m.Name, m.Value)
		}
		data.SetField(group.Name, fields)
	}
	return yaml.Append(nil, data)
}

// SummaryText returns what --summarize prints: the measures that are not zero.
func (r *Report) SummaryText(end time.Time) string {
	groups := r.summary(end)
	slices.SortFunc(groups, func(a, b Metric) int { return strings.Compare(a.Name, b.Name) })
	var out strings.Builder
	for _, group := range groups {
		out.WriteString(label(group.Name) + ":\n")
		slices.SortStableFunc(group.Measures, byValueWithTotalLast)
		for _, m := range group.Measures {
			shown := m.Value.String()
			if seconds, ok := m.Value.(value.Float); ok {
				shown = fmt.Sprintf("%0.2f", float64(seconds))
			}
			if m.Value != value.Int(0) && m.Value != value.Float(0) {
				fmt.Fprintf(&out, "   %15s %s\n", label(m.Name)+":", shown)
			}
		}
	}
	return out.String()
}

// byValueWithTotalLast compares values as text, as Puppet's summary does.
func byValueWithTotalLast(a, b Measure) int {
	switch {
	case a.Name == "total":
		return 1
	case b.Name == "total":
		return -1
	}
	return strings.Compare(a.Value.String(), b.Value.String())
}
