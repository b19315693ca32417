package undo

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/host"
	"bunraku/internal/resource"
)

// Checker reads resources for Prepare, and changes nothing.
type Checker interface {
	// Validate fails for a declaration that cannot be applied here.
	Validate(decl *catalog.Resource) error
	// Differences returns a message for each property that is not as declared.
	Differences(decl *catalog.Resource) (map[string]string, error)
}

// Reversal is what undoing a run takes, on the machine as it is now.
type Reversal struct {
	// Tasks are in the order to do them, and Refreshes follow. Neither has what has Changed.
	Tasks, Refreshes []*Task
	// Lost lists what cannot be reversed, and Changed what is no longer as the run left it.
	Lost, Changed []Note
	// Unsure lists what the run may have been changing when it was cut short.
	Unsure []Note

	run      *Run
	progress *progress
	// owed has the resources that the tasks so far would have sent an event to.
	owed map[string]bool
	// edits has, by path, whom the edits that have no image of their own sent an event to.
	edits map[Text][]string
	moved bool
}

// Task is one resource to apply.
type Task struct {
	Decl *catalog.Resource
	// Type, if set, takes the place of the declaration's own.
	Type   resource.Type
	action *Action
}

// Prepare works out how to undo a run. MayDestroy allows the removals that could take later data with them.
func Prepare(run *Run, checker Checker, mayDestroy bool) (*Reversal, error) {
	p, err := openProgress(run)
	if err != nil {
		return nil, err
	}
	r := &Reversal{run: run, progress: p, Lost: run.Lost(), owed: map[string]bool{}, edits: map[Text][]string{}}
	wanted := r.checkPaths()
	for _, a := range slices.Backward(run.Actions) {
		if p.stages[a.number] != untouched {
			r.owe(a)
		}
		switch {
		case p.stages[a.number] == done:
		case wanted[a]:
			r.Tasks = append(r.Tasks, restoreTask(run, a))
		case a.Back != nil:
			r.addBack(a, checker, mayDestroy)
		}
	}
	r.addRefreshes(checker)
	return r, nil
}

// checkPaths returns the actions on files that are to be done.
func (r *Reversal) checkPaths() map[*Action]bool {
	byPath := map[Text][]*Action{}
	var paths []Text
	for _, a := range r.run.Actions {
		switch {
		case a.Path == "":
		case a.Before == nil && a.Lost == "":
			r.edits[a.Path] = append(r.edits[a.Path], a.Refreshes...)
		default:
			if byPath[a.Path] == nil {
				paths = append(paths, a.Path)
			}
			byPath[a.Path] = append(byPath[a.Path], a)
		}
	}
	// What is in a folder is settled before the folder is.
	slices.SortFunc(paths, func(a, b Text) int { return cmp.Compare(b, a) })
	c := pathCheck{Reversal: r, byPath: byPath, goes: map[string]bool{}}
	wanted := map[*Action]bool{}
	for _, path := range paths {
		for _, a := range c.check(string(path), byPath[path]) {
			wanted[a] = true
		}
	}
	slices.Reverse(r.Changed)
	return wanted
}

type pathCheck struct {
	*Reversal
	byPath map[Text][]*Action
	// goes has the paths that the undo removes.
	goes map[string]bool
}

// check returns those of a path's actions that are still to be done.
func (c *pathCheck) check(path string, actions []*Action) []*Action {
	expected, pending := c.pending(actions)
	if len(pending) == 0 {
		return nil
	}
	next, last := pending[0], pending[len(pending)-1]
	refuse := func(format string, args ...any) []*Action {
		c.Changed = append(c.Changed, Note{next.Resource, fmt.Sprintf(format, args...)})
		return nil
	}
	salt := ""
	if expected != nil && expected.Sum != "" || slices.ContainsFunc(pending, func(a *Action) bool { return a.Before.Sum != "" }) {
		salt = c.run.Salt
	}
	now, err := lookDirectly(path, salt)
	cutShort := expected == nil || c.progress.stages[next.number] == begun
	switch {
	case err != nil:
		return refuse("%s cannot be read: %v", path, host.Cause(err))
	case cutShort && expected == nil && !next.Before.matches(now):
		c.Unsure = append(c.Unsure, Note{next.Resource, path})
	case cutShort:
	case last.Before.matches(now) && (last.Extent > resource.Metadata || len(pending) == 1):
		return nil
	case !expected.matches(now) && !next.Before.matches(now):
		return refuse("%s", describe(path, expected, now))
	}
	if slices.ContainsFunc(pending, func(a *Action) bool { return a.Before.Kind != directory }) && now.Kind == directory {
		foreign := c.foreignIn(path)
		if foreign != "" {
			return refuse("%s holds %s, which would be lost with it", path, foreign)
		}
	}
	dir := filepath.Dir(path)
	if last.Before.Kind != absent && c.byPath[Text(dir)] == nil && !isRealFolder(dir) {
		return refuse("the folder %s has gone, or is now a link", dir)
	}
	c.goes[path] = last.Before.Kind == absent
	return pending
}

// pending returns how a path should be now, if that is known, and its actions that can and must be done, in that order.
func (c *pathCheck) pending(actions []*Action) (expected *Image, pending []*Action) {
	expected = c.run.left[actions[0].Path]
	contentStays := false
	for _, a := range slices.Backward(actions) {
		switch {
		case a.Before == nil:
			contentStays = true
		case c.progress.stages[a.number] == done:
			expected, pending = a.Before, nil
		case contentStays && a.Extent == resource.Metadata:
			// The old mode could lay open a secret that has to stay.
		default:
			contentStays, pending = false, append(pending, a)
		}
	}
	return expected, pending
}

// foreignIn names something in a folder that the undo does not remove, or is "".
func (c *pathCheck) foreignIn(dir string) string {
	if host.IsMountPoint(dir) {
		return "" // It is unmounted first, or else cannot be removed.
	}
	entries, _ := os.ReadDir(dir) // Only an empty folder is ever removed.
	for _, entry := range entries {
		if !c.goes[filepath.Join(dir, entry.Name())] && !host.IsTemporary(entry.Name()) {
			return entry.Name()
		}
	}
	return ""
}

func describe(path string, expected, now *Image) string {
	switch {
	case now.Kind == absent:
		return path + " has been removed"
	case expected.Kind == absent:
		return path + " has been made again"
	case expected.Kind != now.Kind:
		return path + " is now a " + now.Kind
	}
	return path + " differs in its " + strings.Join(expected.differences(now), " and ")
}

func (r *Reversal) lose(a *Action, why string) { r.Lost = append(r.Lost, Note{a.Resource, why}) }

func (r *Reversal) addBack(a *Action, checker Checker, mayDestroy bool) {
	back, err := decode(a.Back)
	if err == nil {
		err = checker.Validate(back)
	}
	if err != nil {
		r.lose(a, "it cannot be set back: "+err.Error())
		return
	}
	// What cannot be read now may be once the tasks before it are done.
	toUndo, unread := checker.Differences(back)
	if a.Destroys && !mayDestroy && (unread != nil || len(toUndo) > 0) {
		r.lose(a, "removing it could delete data that came later; --allow-removal does so")
		return
	}
	after, unknown := decode(a.after)
	if unread == nil && unknown == nil && r.progress.stages[a.number] == untouched {
		since, _ := checker.Differences(after)
		for property, message := range since {
			// A change of ensure hides the other properties.
			if toUndo[property] != "" || toUndo["ensure"] != "" || property == "ensure" && len(toUndo) > 0 {
				r.Changed = append(r.Changed, Note{a.Resource, property + ": " + message})
				return
			}
		}
	}
	r.Tasks = append(r.Tasks, &Task{Decl: back, action: a})
}

func (r *Reversal) addRefreshes(checker Checker) {
	for _, a := range r.run.Actions {
		if a.Refresh == nil {
			continue
		}
		decl, err := decode(a.Refresh)
		if err == nil {
			err = checker.Validate(decl)
		}
		if err != nil {
			r.lose(a, "it cannot be refreshed again: "+err.Error())
		} else {
			r.Refreshes = append(r.Refreshes, &Task{Decl: decl, action: a})
		}
	}
	told := map[string]bool{}
	for _, a := range r.run.Actions {
		told[a.Resource] = true
	}
	for _, t := range r.Tasks {
		for _, label := range t.action.Refreshes {
			if !told[label] {
				told[label] = true
				r.Lost = append(r.Lost, Note{label, "that run did not get to refresh it, so neither will this; do so if a later run did"})
			}
		}
	}
}

func (r *Reversal) owe(a *Action) {
	r.moved = true
	for _, label := range slices.Concat(a.Refreshes, r.edits[a.Path]) {
		r.owed[label] = true
	}
}

// Begin comes before a task is done in earnest.
func (r *Reversal) Begin(t *Task) { r.progress.note(t.action, begun) }

// Done comes after it has succeeded.
func (r *Reversal) Done(t *Task) { r.progress.note(t.action, done) }

// Moved says that a task or a refresh has changed something, or would have.
func (r *Reversal) Moved(t *Task) { r.owe(t.action) }

// Owes reports whether what has been reversed so far calls for a refresh. The record of an undo has no relationships.
func (r *Reversal) Owes(refresh *Task) bool {
	return r.owed[refresh.action.Resource] || r.moved && r.run.Undoes != 0
}

// Finish says that nothing is left to go on with.
func (r *Reversal) Finish() { os.Remove(r.progress.path) }
