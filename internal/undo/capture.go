package undo

import (
	"io/fs"
	"os"
	"path/filepath"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// largestResummed bounds the files that are summed after each of many edits. Larger ones wait for the end of the run.
const largestResummed = 64 << 10

// recordedPath is what the record has of one path.
type recordedPath struct {
	// whole says that its last action puts back all of it, whatever edits follow.
	whole bool
	// summed says that the run may have changed its content.
	summed bool
	// seen is the number of actions when it was last looked at, or -1 if it has changed since.
	seen int
}

// placed is a path within one resource's turn.
type placed struct {
	extent resource.Extent
	// before is nil if an earlier turn recorded the path.
	before *Image
	secret bool
}

// addPlaces reports whether it recorded something that the disk does not have yet.
func (r *Recorder) addPlaces(step *Step) (isNew bool) {
	if r.turn.places == nil && len(step.Places) > 0 {
		r.turn.places = map[string]placed{}
	}
	for _, place := range step.Places {
		path := r.realPath(place)
		earlier, known := r.turn.places[path]
		if known && earlier.extent >= place.Extent {
			continue
		}
		r.turn.replacesSecret = r.turn.replacesSecret || r.secrets.holds[path] && place.Extent > resource.Metadata
		if step.Secret {
			r.check(r.secrets.set(path, true))
		}
		recorded := r.paths[path]
		if place.Extent == resource.Lines && recorded != nil && recorded.whole && len(step.Back) == 0 {
			r.add(line{Action: &Action{Resource: step.Resource, Refreshes: step.Refreshes, Path: Text(path), Extent: place.Extent}})
			r.turn.places[path], recorded.seen, recorded.summed = placed{extent: place.Extent, secret: step.Secret}, -1, true
			continue
		}
		wasForeseen := r.capture(step, path, place.Extent)
		isNew = isNew || !wasForeseen
	}
	return isNew
}

// realPath resolves the links among a place's folders, so that a path has one name, and an undo can tell if it is led elsewhere.
func (r *Recorder) realPath(place resource.Place) string {
	path := place.Path
	if place.Follow {
		// The change itself fails on a link that cannot be followed.
		if resolved, err := host.ResolveLink(path); err == nil {
			path = resolved
		}
	}
	dir := filepath.Dir(path)
	if r.folders[dir] == "" {
		r.folders[dir] = realFolder(dir)
	}
	return filepath.Join(r.folders[dir], filepath.Base(path))
}

// realFolder resolves as much of a folder's path as exists.
func realFolder(dir string) string {
	resolved, err := filepath.EvalSymlinks(dir)
	if err == nil {
		return resolved
	}
	if filepath.Dir(dir) == dir {
		return dir
	}
	return filepath.Join(realFolder(filepath.Dir(dir)), filepath.Base(dir))
}

// capture records a path. What is beneath a folder comes first, so that an undo makes the folder first.
func (r *Recorder) capture(step *Step, path string, extent resource.Extent) (wasForeseen bool) {
	action := &Action{Resource: step.Resource, Refreshes: step.Refreshes, Path: Text(path), Extent: extent}
	recorded := r.recorded(path)
	recorded.summed = recorded.summed || extent > resource.Metadata
	salt := ""
	if extent > resource.Metadata {
		salt = r.header.Salt
	}
	image, err := look(path, salt)
	if err == nil && image.Kind == directory && extent == resource.Tree {
		err = r.captureWithin(step, path)
	}
	if err == nil && r.takeForeseen(action, image) {
		recorded.seen, recorded.whole, image.content = -1, true, nil
		r.turn.places[path] = placed{extent: extent, before: image, secret: step.Secret}
		return true
	}
	var large *os.File
	switch {
	case err != nil:
		action.Lost = path + " could not be read: " + host.Cause(err).Error()
	case image.Kind == special && extent > resource.Metadata:
		action.Lost = path + " was a pipe, a socket or a device"
	case r.isSecretLink(path, image) && extent > resource.Metadata:
		action.Lost = "the old target of " + path + " was not kept, since it may be a Sensitive value"
	case image.Kind == regular && extent > resource.Metadata:
		large, action.Lost = r.admit(path, image, step.Secrets)
		if action.Lost == "" {
			action.Stored = image.Size
		}
	}
	if action.Lost == "" {
		action.Before = r.storableImage(path, image)
	}
	recorded.seen, recorded.whole = -1, action.Lost == "" && (image.Kind == absent || image.Sum != "")
	r.turn.places[path] = placed{extent: extent, before: image, secret: step.Secret}
	r.add(line{Action: action})
	if large != nil {
		defer large.Close()
		r.flush(large, action.Stored)
	} else if action.Stored > 0 {
		r.pending.Write(image.content)
	}
	if image != nil {
		image.content = nil
	}
	if r.pending.Len() > largestHeld {
		r.flush(nil, 0)
	}
	return false
}

func (r *Recorder) isSecretLink(path string, image *Image) bool {
	return image.Kind == link && (r.secrets.holds[path] || r.knownSecrets.AreIn(string(image.Target)))
}

func (r *Recorder) storableImage(path string, image *Image) *Image {
	if r.isSecretLink(path, image) {
		return image.sealed(r.header.Salt)
	}
	return image
}

func (r *Recorder) recorded(path string) *recordedPath {
	if r.paths[path] == nil {
		r.paths[path] = &recordedPath{}
	}
	return r.paths[path]
}

// captureWithin leaves out a mount point, which no change removes.
func (r *Recorder) captureWithin(step *Step, dir string) error {
	if host.IsMountPoint(dir) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		r.capture(step, filepath.Join(dir, entry.Name()), resource.Tree)
	}
	return err
}

// admit says why a file's content is not to be kept, or takes room for it. A file too large to hold is returned open.
func (r *Recorder) admit(path string, image *Image, secrets *value.Secrets) (large *os.File, lost string) {
	lost = "the old content of " + path + " was not kept, since "
	const sensitive = "it may hold a Sensitive value"
	switch {
	case image.Size == 0:
		return nil, ""
	case r.secrets.holds[path], secrets.AreIn(string(image.content)):
		return nil, lost + sensitive
	case image.Size > min(r.room, largestSummed):
		return nil, lost + "history_size or the disk has no room for it"
	case image.content == nil:
		var err error
		if large, err = openPlain(path); err != nil {
			return nil, lost + "it could not be read: " + host.Cause(err).Error()
		}
		if fileQuotes(large, image.Size, secrets) {
			large.Close()
			return nil, lost + sensitive
		}
	}
	r.room -= image.Size
	return large, ""
}

// fileQuotes reads in pieces that overlap by the length of the longest secret.
func fileQuotes(file *os.File, size int64, secrets *value.Secrets) bool {
	if secrets.Longest() == 0 {
		return false
	}
	piece := make([]byte, largestHeld+secrets.Longest())
	for offset := int64(0); offset < size; offset += largestHeld {
		n, _ := file.ReadAt(piece, offset) // What cannot be read cannot be copied either.
		if secrets.AreIn(string(piece[:n])) {
			return true
		}
	}
	return false
}

func isSecret(v value.Value, secrets *value.Secrets) bool {
	return value.HasSensitive(v) || secrets.AreIn(v.String())
}

// lookAgain returns how a turn has left its paths.
func (r *Recorder) lookAgain(label string) (files []Left) {
	r.noteNewTrees(label)
	if len(r.turn.places) > 1 {
		clear(r.folders) // One may have been the folder of another.
	}
	for path, p := range r.turn.places {
		if p.before == nil && isLarger(path, largestResummed) {
			continue
		}
		image := r.lookAt(path)
		if image == nil {
			continue
		}
		files = append(files, Left{Text(path), *r.storableImage(path, image)})
		r.changed = r.changed || p.before != nil && !p.before.matches(image)
		if image.Kind != regular || p.before != nil && p.before.Kind != regular && p.before.Kind != absent {
			clear(r.folders)
		}
		replaced := p.extent >= resource.Content && !p.secret && p.before != nil && (p.before.Sum != image.Sum || p.before.Target != image.Target)
		if image.Kind == absent || replaced {
			r.check(r.secrets.set(path, false))
		}
	}
	return files
}

func isLarger(path string, size int64) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Size() > size
}

// lookAt returns nil for a path that cannot be read, which an undo then takes as it finds it.
func (r *Recorder) lookAt(path string) *Image {
	recorded, salt := r.paths[path], ""
	if recorded.summed {
		salt = r.header.Salt
	}
	image, err := look(path, salt)
	if r.realPath(resource.Place{Path: path}) != path {
		image, err = &Image{Kind: absent}, nil
	}
	if err != nil {
		return nil
	}
	recorded.seen, image.content = r.actions, nil
	return image
}

// noteNewTrees records as new all that a turn has put in a tree that was not there, such as a home.
func (r *Recorder) noteNewTrees(label string) {
	var roots []string
	for path, p := range r.turn.places {
		if p.extent == resource.Tree && p.before != nil && p.before.Kind == absent {
			roots = append(roots, path)
		}
	}
	for _, root := range roots {
		// What cannot be listed stays unrecorded, so an undo leaves it.
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && path != root {
				nothing := &Image{Kind: absent}
				r.add(line{Action: &Action{Resource: label, Path: Text(path), Extent: resource.Content, Before: nothing}})
				*r.recorded(path) = recordedPath{whole: true, summed: true}
				r.turn.places[path] = placed{extent: resource.Content, before: nothing}
			}
			return nil
		})
	}
}

// lookAtTheEnd returns the paths that later edits, commands or packages of the same run may have changed.
func (r *Recorder) lookAtTheEnd() (files []Left) {
	clear(r.folders)
	for path, recorded := range r.paths {
		if recorded.seen >= r.opaque {
			continue
		}
		image := r.lookAt(path)
		if image != nil {
			files = append(files, Left{Text(path), *r.storableImage(path, image)})
		}
	}
	return files
}
