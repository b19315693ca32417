package service

import (
	"slices"
	"strings"
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
)

// unit is what systemd says of one unit. An empty field is not known.
type unit struct{ active, file string }

// readAhead answers for the units that are probed together from one look at systemd. It
// asks about no others, since systemd's time goes by the unit and most answers are soon dropped.
type readAhead struct {
	mu sync.Mutex
	// expected are the units that are about to be probed.
	expected []string
	epoch    uint64
	known    map[string]unit
}

// Expect implements resource.Batcher.
func (t *serviceType) Expect(question resource.Question, instances []resource.Instance) {
	if question != resource.WhetherInSync {
		return
	}
	t.ahead.expected = nil
	for _, instance := range instances {
		s, ours := instance.(*service)
		if ours && s.isSystemdsToTell() {
			t.ahead.expected = append(t.ahead.expected, s.name)
		}
	}
}

func (s *service) isSystemdsToTell() bool { return s.Chosen() == "systemd" && !s.decl.Has(status) }

// Probe says yes only where systemd's answer leaves no doubt.
func (s *service) Probe() bool {
	if !s.isSystemdsToTell() {
		return false
	}
	u := s.of.ahead.find(s.tools.Quiet(), s.of.run.Epoch(), s.name)
	if s.decl.Has("ensure") {
		settled := u.active == "active" || u.active == "inactive" || u.active == "failed"
		if !settled || !s.accepts("ensure", ensureText(u.active == "active")) {
			return false
		}
	}
	state, fixed := enableState(u.file, u.file == "enabled" || u.file == "static", s.decl.String("enable"))
	return !s.decl.Has("enable") || u.file != "" && (fixed || s.accepts("enable", state))
}

func (r *readAhead) find(tools provider.Tools, epoch uint64, name string) unit {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.expected != nil || r.epoch != epoch {
		r.known, r.epoch, r.expected = showUnits(tools, r.expected), epoch, nil
	}
	return r.known[name]
}

// showUnits returns nothing if it cannot pair the answers with the names.
func showUnits(tools provider.Tools, names []string) map[string]unit {
	known := map[string]unit{}
	// A pattern stands for any number of units, and a template for none.
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return strings.ContainsAny(name, "*?[") || strings.HasSuffix(name, "@") || strings.Contains(name, "@.")
	})
	if len(names) == 0 {
		return known
	}
	output, err := tools.Output(append([]string{"systemctl", "show", "--property=Id,ActiveState,UnitFileState", "--"}, names...)...)
	blocks := strings.Split(strings.TrimSpace(output), "\n\n")
	if err != nil || len(blocks) != len(names) {
		return known
	}
	var withFile, shown []string
	for i, block := range blocks {
		properties := map[string]string{}
		for line := range strings.SplitSeq(block, "\n") {
			key, text, _ := strings.Cut(line, "=")
			properties[key] = text
		}
		known[names[i]] = unit{active: properties["ActiveState"]}
		if file := properties["UnitFileState"]; slices.Contains([]string{"enabled", "disabled", "static", "indirect", "masked"}, file) {
			withFile, shown = append(withFile, names[i]), append(shown, file)
		}
	}
	confirmFiles(tools, known, withFile, shown)
	return known
}

// confirmFiles keeps the states of unit files that is-enabled agrees with.
// What show says is remembered from systemd's last reload, and may be stale.
func confirmFiles(tools provider.Tools, known map[string]unit, names, shown []string) {
	if len(names) == 0 {
		return
	}
	result, err := tools.Ask(append([]string{"systemctl", "is-enabled", "--"}, names...)...)
	answers := strings.Fields(result.Stdout)
	if err != nil || len(answers) != len(names) {
		return
	}
	for i, name := range names {
		if answers[i] == shown[i] {
			known[name] = unit{active: known[name].active, file: shown[i]}
		}
	}
}
