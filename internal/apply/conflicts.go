package apply

import (
	"os"

	"bunraku/internal/diag"
	"bunraku/internal/host"
)

// conflicts keeps a watcher from repairing, over and over, a resource that a later one undoes.
type conflicts struct {
	// left has each such resource's file as the watcher left it, by label.
	left map[string]leftFile
	// warned lasts across full runs, each of which meets the conflict again.
	warned map[string]bool
}

type leftFile struct {
	path string
	info os.FileInfo
}

// noteConflicts follows each run and each repair.
func (w *Watcher) noteConflicts() {
	c := &w.conflicts
	if c.left == nil {
		c.left = map[string]leftFile{}
	}
	if c.warned == nil {
		c.warned = map[string]bool{}
	}
	for _, conflict := range w.run.transaction.Load().Conflicts() {
		info, _ := os.Stat(conflict.Path) // The later resource may have removed it.
		c.left[conflict.Earlier] = leftFile{conflict.Path, info}
		if !c.warned[conflict.Earlier] {
			w.say(diag.Warning, "%s undoes %s, so both change on every run. They are repaired only when something else changes %s",
				conflict.Later, conflict.Earlier, conflict.Path)
		}
		c.warned[conflict.Earlier] = true
	}
}

// explains reports whether a resource differs only by what the watcher itself did after it.
func (c *conflicts) explains(label string) bool {
	left, known := c.left[label]
	if !known {
		return false
	}
	now, _ := os.Stat(left.path)
	if now == nil || left.info == nil {
		return now == nil && left.info == nil
	}
	return isUntouched(left.info, now)
}

func isUntouched(before, now os.FileInfo) bool {
	oldUser, oldGroup, oldMode := host.Ownership(before)
	user, group, mode := host.Ownership(now)
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size() &&
		oldUser == user && oldGroup == group && oldMode == mode
}
