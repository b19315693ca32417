package undo

import (
	"os"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// A sync for each of many files would slow a run by a fifth. So one sync also takes in a forecast: the
// files that the next resources are about to change, as they are now. When such a change comes, and its
// file is still the same, a short line says so, without a sync. Only a crash of the machine can lose
// that line, and then the forecast stands in for it.

// longestForecast bounds the files of which a crash leaves it unsure whether the run changed them.
const longestForecast = 32

// Coming is a resource that has yet to take its turn.
type Coming struct {
	Resource  string
	Refreshes []string
	resource.Rewriter
}

// forecast has the actions that are expected and have not come, in their order.
type forecast []*Action

func (f forecast) find(path Text) *Action {
	i := slices.IndexFunc(f, func(a *Action) bool { return a.Path == path })
	if i < 0 {
		return nil
	}
	return f[i]
}

func (f forecast) without(path Text) forecast {
	return slices.DeleteFunc(f, func(a *Action) bool { return a.Path == path })
}

// thisBoot names this start of the machine, or is "" on a system that does not say.
var thisBoot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// addForecast replaces the forecast. It looks about twice as far as the last one was right, so a run that changes little wastes little.
func (r *Recorder) addForecast(step *Step) {
	if step.Coming == nil || r.header.Boot == "" {
		return
	}
	span := min(2*r.foreseen+1, longestForecast)
	r.forecast, r.foreseen = nil, 0
	r.add(line{NewForecast: true})
	for _, coming := range step.Coming(span) {
		r.foresee(coming, step.Secrets)
	}
}

// foresee leaves to its own turn any file that is not plain, small and free of secrets.
func (r *Recorder) foresee(coming Coming, secrets *value.Secrets) {
	path := r.realPath(resource.Place{Path: coming.Path()})
	if r.paths[path] != nil {
		return
	}
	image, err := look(path, "")
	if err != nil || image.Kind != regular && image.Kind != absent || image.Size > largestResummed {
		return
	}
	if image.Kind == regular && image.sum(path, r.header.Salt) != nil {
		return
	}
	if !coming.WouldRewrite(image.Kind == regular, image.content) {
		return
	}
	if _, lost := r.admit(path, image, secrets); lost != "" {
		return
	}
	action := &Action{
		Resource: coming.Resource, Refreshes: coming.Refreshes,
		Path: Text(path), Extent: resource.Content, Before: image, Stored: image.Size,
	}
	r.add(line{Foreseen: action})
	r.pending.Write(image.content)
	image.content = nil
	r.forecast = append(r.forecast, action)
}

// takeForeseen records an action by naming the forecast's, if there is one and the file is as it was then.
func (r *Recorder) takeForeseen(action *Action, now *Image) bool {
	expected := r.forecast.find(action.Path)
	if expected == nil || expected.Resource != action.Resource || expected.Extent != action.Extent {
		return false
	}
	if !expected.Before.matches(now) || expected.Before.Modified != now.Modified {
		return false
	}
	r.Await()
	r.add(line{Came: action.Path})
	r.forecast = r.forecast.without(action.Path)
	r.actions++
	r.foreseen++
	return true
}

// mayHaveCrashed reports whether the machine may have lost what the run wrote after its last sync.
func (r *Run) mayHaveCrashed() bool {
	return r.Status == Interrupted && r.Boot != thisBoot()
}

// adoptForecast takes the actions that a crash may have lost from the forecast.
func (r *Run) adoptForecast() {
	if r.mayHaveCrashed() {
		for _, action := range slices.Clone(r.forecast) {
			r.add(line{Action: action})
		}
	}
	r.forecast = nil
}
