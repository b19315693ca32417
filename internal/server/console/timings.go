package console

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/server/rawjson"
)

// phases are the parts of a run, in their order. The other metrics of time are types, but for unlistedTimes.
var phases = []string{"startup_time", "node_retrieval", "plugin_sync", "fact_generation", "config_retrieval", "convert_catalog", "catalog_application"}

// unlistedTimes are two sums, and the types that do no work.
var unlistedTimes = []string{"total", "transaction_evaluation", "schedule", "filebucket"}

func timeBar(name, seconds string) bar {
	const century = 100 * 365 * 86400
	size, _ := strconv.ParseFloat(seconds, 64) // What is no number took no time.
	size = min(max(size, 0), century)
	return bar{Label: name, Amount: duration(time.Duration(size * float64(time.Second))), size: size}
}

func (s shownReport) timings() (steps, types, slowest []bar) {
	const most = 12
	seconds := map[string]string{}
	for _, row := range rawjson.Members(rawjson.Dig(strings.TrimSpace(s.summary()), "metrics", "time", "values")) {
		name := rawjson.Text(rawjson.Dig(row, "0"))
		seconds[name] = rawjson.Dig(row, "2")
		if !slices.Contains(phases, name) && !slices.Contains(unlistedTimes, name) {
			types = append(types, timeBar(label(s.text(name)), seconds[name]))
		}
	}
	for _, phase := range phases {
		if seconds[phase] != "" {
			steps = append(steps, timeBar(label(phase), seconds[phase]))
		}
	}
	for name, status := range rawjson.Members(s.Statuses) {
		// Every run has some of these two types, and they do no work.
		if !strings.HasPrefix(name, "Schedule[") && !strings.HasPrefix(name, "Filebucket[") {
			slowest = append(slowest, timeBar(name, rawjson.Dig(status, "evaluation_time")))
		}
	}
	slowest = longestFirst(slowest, most)
	for i, b := range slowest {
		typeName, title, _ := strings.Cut(strings.TrimSuffix(b.Label, "]"), "[")
		slowest[i].Label, slowest[i].Link = reference(typeName, title, s.secrets), s.link(typeName, title)
	}
	return scaled(steps), scaled(longestFirst(types, most)), scaled(slowest)
}
