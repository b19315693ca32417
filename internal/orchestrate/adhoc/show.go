package adhoc

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Report is the results of one action.
type Report struct {
	Action  Action
	Results []Result
	Elapsed time.Duration
}

// Data returns the report as Bolt's --format json has it.
func (r Report) Data() *value.Hash {
	action, object := r.Action.Name()
	items := make(value.Array, len(r.Results))
	for i, result := range r.Results {
		items[i] = value.NewHash(5).
			SetField("target", value.String(result.Target)).
			SetField("action", value.String(action)).
			SetField("object", text([]byte(object))).
			SetField("status", value.String(result.Status())).
			SetField("value", result.Value)
	}
	return value.NewHash(3).
		SetField("items", items).
		SetField("target_count", value.Int(len(items))).
		SetField("elapsed_time", value.Int(r.Elapsed.Seconds()))
}

// outcome is the targets whose results read the same.
type outcome struct {
	failed  bool
	text    string
	targets []string
}

// Text returns the report for people. Each output stands once, beneath its targets. The
// commonest come first and the failures last, so that what needs a look is still on the screen.
func (r Report) Text() string {
	var out strings.Builder
	failures := 0
	for _, o := range r.outcomes() {
		verb := "Finished"
		if o.failed {
			verb = "Failed"
			failures += len(o.targets)
		}
		fmt.Fprintf(&out, "%s on %s:\n%s", verb, listTargets(o.targets), o.text)
	}
	fmt.Fprintf(&out, "Ran on %s in %.2f seconds: %d succeeded, %d failed\n",
		countTargets(len(r.Results)), r.Elapsed.Seconds(), len(r.Results)-failures, failures)
	return out.String()
}

func (r Report) outcomes() []*outcome {
	type key struct {
		failed bool
		text   string
	}
	action, _ := r.Action.Name()
	var outcomes []*outcome
	seen := map[key]*outcome{}
	for _, result := range r.Results {
		k := key{result.Failed(), describe(result, action == "command" || action == "script")}
		if seen[k] == nil {
			seen[k] = &outcome{failed: k.failed, text: k.text}
			outcomes = append(outcomes, seen[k])
		}
		seen[k].targets = append(seen[k].targets, diag.PrintableLine(result.Target))
	}
	slices.SortStableFunc(outcomes, func(a, b *outcome) int {
		switch {
		case a.failed == b.failed:
			return len(b.targets) - len(a.targets)
		case a.failed:
			return 1
		}
		return -1
	})
	return outcomes
}

func countTargets(n int) string {
	if n == 1 {
		return "1 target"
	}
	return fmt.Sprintf("%d targets", n)
}

func listTargets(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s (%s)", strings.Join(names, ", "), countTargets(len(names)))
}

// describe returns a result's lines. All are indented, so that no output can pass for a heading.
func describe(result Result, isProgram bool) string {
	var out strings.Builder
	add := func(prefix, text string) {
		for line := range strings.Lines(text) {
			out.WriteString(prefix + strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") + "\n")
		}
	}
	add("  ", result.Message())
	if isProgram {
		add("  ", field(result.Value, "stdout").String())
		add("  stderr: ", field(result.Value, "stderr").String())
		return out.String()
	}
	add("  ", field(result.Value, "_output").String())
	rest := result.Value.Clone()
	rest.Delete(value.String("_error"))
	rest.Delete(value.String("_output"))
	if rest.Len() > 0 {
		data, _ := json.AppendIndented(nil, rest) // It was read from JSON.
		add("  ", string(data))
	}
	return out.String()
}
