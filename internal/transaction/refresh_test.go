package transaction

import (
	"errors"
	"path/filepath"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/report"
	"bunraku/internal/value"
)

func TestManyEventsMakeOneRefreshWhichIsPassedOn(t *testing.T) {
	w := newWorld(t)
	w.things["service"], w.things["next"] = map[string]string{}, map[string]string{}
	w.apply(thing("a"), thing("b"), thing("service", "subscribe", value.Array{ref("a"), ref("b")}, "notify", ref("next")), thing("next"))
	w.wantSteps("refresh", "refresh service", "refresh next")
	w.wantLog("/Thing[service]: Triggered 'refresh' from 2 events")
}

func TestAChangeMaySwallowTheRefresh(t *testing.T) {
	w := newWorld(t)
	keepRefreshes(w)
	for range 2 {
		w.apply(thing("a"), thing("service", "subscribe", ref("a"), "starts", true))
		w.wantSteps("refresh")
	}
}

// keepRefreshes returns a function that puts back the state as it was last saved.
func keepRefreshes(w *world) (reopen func()) {
	path := filepath.Join(w.t.TempDir(), "state.json")
	w.options.SaveState = func() error { return w.options.State.SaveOwed(path) }
	return func() {
		var err error
		if w.options.State, err = report.OpenState(path, w); err != nil {
			w.t.Fatal(err)
		}
	}
}

func configAndService(w *world) *catalog.Catalog {
	w.things["service"] = map[string]string{}
	outer, service := class("outer", "subscribe", ref("config"), "require", ref("other")), thing("service")
	return &catalog.Catalog{
		Resources: []*catalog.Resource{thing("config"), thing("other"), outer, service},
		Edges:     inside(outer, service),
	}
}

func TestAnOwedRefreshOutlivesFailuresUnlessTurnedOff(t *testing.T) {
	for _, failing := range []string{"refresh service", "apply other ensure"} {
		for _, keep := range []bool{false, true} {
			w := newWorld(t)
			if keep {
				keepRefreshes(w)
			}
			cat := configAndService(w)
			w.fail(failing)
			w.applyCatalog(cat)
			clear(w.hooks)

			w.options.Noop = true
			w.applyCatalog(cat)
			w.wantSteps("refresh")

			w.options.Noop = false
			if w.applyCatalog(cat); keep {
				w.wantSteps("refresh", "refresh service")
				w.applyCatalog(cat)
			}
			w.wantSteps("refresh")
		}
	}
}

func TestAnOwedRefreshIsSavedBeforeTheChange(t *testing.T) {
	w := newWorld(t)
	reopen, cat := keepRefreshes(w), configAndService(w)
	w.applyCatalog(cat)
	reopen() // as if the run had been killed before its last save
	w.applyCatalog(cat)
	w.wantSteps("apply refresh", "refresh service")
}

func TestAChangeThatFailedOwesNoRefresh(t *testing.T) {
	w := newWorld(t)
	keepRefreshes(w)
	w.fail("apply config ensure")
	w.applyCatalog(configAndService(w))
	if w.options.State.Record("Thing[service]").RefreshOwed {
		t.Error("a refresh is owed")
	}
}

func TestAChangeWaitsUntilItsRefreshCanBeRecorded(t *testing.T) {
	w := newWorld(t)
	w.options.SaveState = func() error { return errors.New("disk full") }
	w.applyCatalog(configAndService(w))
	w.wantSteps("apply", "apply other ensure")
}
