package undo

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// spare is the room on the disk that a record leaves to the changes themselves.
const spare = 1 << 20

// Recorder writes the record of one run, from its first change on. None of its
// faults stops a change: it warns, and marks the record as partial.
type Recorder struct {
	history History
	header  Header
	log     diag.Logger

	id   int
	file *os.File
	// size counts the bytes that are written, and pending holds those that follow.
	size    int64
	pending bytes.Buffer
	// room is how many more bytes the disk and the bound allow.
	room    int64
	actions int
	broken  bool
	// changed says that the record is worth keeping.
	changed bool
	// syncing, if not nil, delivers the result of a sync that is under way.
	syncing chan error

	forecast forecast
	// foreseen counts the changes that the forecast has been right about.
	foreseen int

	turn    turn
	paths   map[string]*recordedPath
	secrets *secretPaths
	// knownSecrets is the Secrets of the last step.
	knownSecrets *value.Secrets
	// folders has the real path of each folder, until something may have changed those.
	folders map[string]string
	// opaque is the number of actions up to the last whose effects are not all known.
	opaque int
}

// turn is what has been recorded of the resource whose turn it is.
type turn struct {
	places map[string]placed
	backs  map[int]*catalog.Resource
	// replacesSecret says that it changes a file to which an earlier change wrote a secret.
	replacesSecret bool
	// unknown says that something was tried whose failure may have had effects.
	unknown bool
}

// Step is a change that is about to be made.
type Step struct {
	Resource string
	resource.Reversal
	// Refreshes lists the resources that it will send an event to.
	Refreshes []string
	// Secret says that the resource has a Sensitive value.
	Secret bool
	// Secrets holds the text of every Sensitive value in the run.
	Secrets *value.Secrets
	// Coming, if set, lists some of the next resources. Up to the last of them, only files are changed.
	Coming func(most int) []Coming
}

// NewRecorder returns a recorder, which touches the disk only once there is a change.
func (h History) NewRecorder(header Header, log diag.Logger) *Recorder {
	return &Recorder{history: h, header: header, log: log}
}

// ID returns the run's number, or 0 if it has no record.
func (r *Recorder) ID() int { return r.id }

// ready opens the record if need be, and reports whether it can be written.
func (r *Recorder) ready() bool {
	if r.file == nil && !r.broken {
		r.check(r.open())
	}
	return !r.broken
}

func (r *Recorder) open() error {
	h := r.history
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return err
	}
	ids, err := h.IDs()
	if err != nil {
		return err
	}
	id := slices.Max(append(ids, 0)) + 1
	if r.file, err = os.OpenFile(h.file(id, recordEnding), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	r.id, r.paths, r.folders = id, map[string]*recordedPath{}, map[string]string{}
	if r.secrets, err = openSecretPaths(h.Dir); err != nil {
		return err
	}
	free, err := host.FreeSpace(h.Dir)
	if err != nil {
		return err
	}
	if free < spare {
		return errors.New("the disk is full")
	}
	// Half of what is free stays so, since a file's new content needs as much as its old.
	r.room = min(h.MaxBytes, (free-spare)/2)
	r.header.Version, r.header.Time, r.header.Salt = version, time.Now().UTC(), rand.Text()
	r.header.Boot = thisBoot()
	r.add(line{Header: &r.header})
	return host.SyncDir(h.Dir)
}

// check gives the record up at the first fault.
func (r *Recorder) check(err error) {
	if err == nil || r.broken {
		return
	}
	r.broken = true
	r.log.Log(diag.Entry{Level: diag.Warning, Message: "Could not record how to undo this run, from here on: " + err.Error()})
	if r.file != nil {
		// What was half written would only take room. Neither can fail in a way that matters more.
		_ = r.file.Truncate(r.size)
		_ = os.WriteFile(r.history.file(r.id, partialEnding), nil, 0o600)
	}
}

func (r *Recorder) add(l line) {
	if l.Action != nil {
		r.actions++
		r.forecast = r.forecast.without(l.Action.Path)
	}
	r.check(json.NewEncoder(&r.pending).Encode(l))
}

// flush writes what is pending, and then a large file's content if there is one.
func (r *Recorder) flush(content io.Reader, size int64) {
	defer r.pending.Reset()
	if r.broken || r.pending.Len() == 0 {
		return
	}
	written, err := r.file.Write(r.pending.Bytes())
	if err == nil && content != nil {
		_, err = io.CopyN(r.file, content, size)
	}
	if r.check(err); err == nil {
		r.size += int64(written) + size
	}
}

// commit makes the record durable, at once or by the time that Await returns.
func (r *Recorder) commit(inBackground bool) {
	r.flush(nil, 0)
	r.Await()
	switch {
	case r.broken:
	case inBackground:
		done := make(chan error, 1)
		go func() { done <- host.SyncData(r.file) }()
		r.syncing = done
	default:
		r.check(host.SyncData(r.file))
	}
}

// Await returns once all that was recorded is durable.
func (r *Recorder) Await() {
	if r.syncing != nil {
		r.check(<-r.syncing)
		r.syncing = nil
	}
}

// Before records how to reverse a change.
func (r *Recorder) Before(step Step) {
	if !r.ready() {
		return
	}
	r.knownSecrets = step.Secrets
	first := r.actions
	if step.BackLast {
		r.addBacks(&step)
	}
	needsSync := r.addPlaces(&step)
	if !step.BackLast {
		r.addBacks(&step)
	}
	if step.Lost != "" {
		r.add(line{Action: &Action{Resource: step.Resource, Lost: step.Lost}})
		r.turn.unknown = r.turn.unknown || len(step.Back)+len(step.Places) == 0
	}
	if step.Lost != "" || len(step.Back) > 0 {
		r.markOpaque()
		needsSync = true
	}
	if needsSync {
		r.addForecast(&step)
		r.commit(step.Awaits)
	} else if r.actions > first {
		r.flush(nil, 0)
	}
}

func (r *Recorder) markOpaque() {
	r.opaque = r.actions
	clear(r.folders)
}

// addBacks goes from the last to the first, since an undo reads the record backwards.
func (r *Recorder) addBacks(step *Step) {
	for _, decl := range slices.Backward(step.Back) {
		action := &Action{Resource: step.Resource, Refreshes: step.Refreshes, Destroys: step.Destroys}
		action.Back, action.Lost = storable(decl, step.Secrets)
		if action.Back != nil {
			if r.turn.backs == nil {
				r.turn.backs = map[int]*catalog.Resource{}
			}
			r.turn.backs[r.actions] = decl
		}
		r.add(line{Action: action})
	}
}

// storable returns a declaration for the record, or else why it cannot be kept.
func storable(decl *catalog.Resource, secrets *value.Secrets) (encoded json.RawMessage, lost string) {
	for _, p := range decl.Params {
		if isSecret(p.Value, secrets) {
			return nil, "that takes the Sensitive value of " + p.Name + ", which is not kept"
		}
	}
	encoded, err := encode(decl)
	if err != nil {
		return nil, "its declaration could not be recorded: " + err.Error()
	}
	return encoded, ""
}

// BeforeRefresh records a refresh, so that an undo can repeat it. Of the step, Lost may be set.
func (r *Recorder) BeforeRefresh(step Step, decl *catalog.Resource) {
	if !r.ready() {
		return
	}
	action := &Action{Resource: step.Resource, Refreshes: step.Refreshes}
	action.Refresh, action.Lost = storable(decl, step.Secrets)
	if action.Lost != "" {
		action.Lost = "it cannot be refreshed again: " + action.Lost
	} else {
		action.Lost = step.Lost
	}
	r.add(line{Action: action})
	r.markOpaque()
	r.commit(false)
}

// After ends a resource's changes, or its refresh. Left returns one of the step's
// Back with the values that the resource has now, or nil if those are not known.
func (r *Recorder) After(label string, messages []string, succeeded bool, left func(back *catalog.Resource) *catalog.Resource) {
	defer func() { r.turn = turn{} }()
	r.Await()
	r.changed = r.changed || succeeded || r.turn.unknown
	if r.file == nil || r.broken {
		return
	}
	if r.turn.replacesSecret {
		messages = withoutValues(messages)
	}
	outcome := &Outcome{Resource: label, Messages: messages, Files: r.lookAgain(label), Declared: map[int]json.RawMessage{}}
	for number, back := range r.turn.backs {
		after := left(back)
		if after == nil {
			continue
		}
		was, _ := encode(back) // It has been encoded once already.
		now, lost := storable(after, r.knownSecrets)
		if lost == "" {
			outcome.Declared[number] = now
			r.changed = r.changed || !bytes.Equal(was, now)
		}
	}
	r.add(line{Outcome: outcome})
	r.flush(nil, 0)
}

// withoutValues keeps only the property of each message. The rest may quote an old value that the catalog no longer calls a secret.
func withoutValues(messages []string) []string {
	bare := make([]string, len(messages))
	for i, message := range messages {
		property, _, hasProperty := strings.Cut(message, ": ")
		bare[i] = value.Redacted
		if hasProperty && !strings.Contains(property, " ") {
			bare[i] = property + ": " + value.Redacted
		}
	}
	return bare
}

// Close ends the record with the status of the run, and keeps the history within its bounds.
func (r *Recorder) Close(status string) {
	if r.file != nil {
		r.finish(status)
	}
	if err := r.history.Prune(time.Now()); err != nil {
		r.log.Log(diag.Entry{Level: diag.Warning, Message: fmt.Sprintf("Could not prune %s: %v", r.history.Dir, err)})
	}
}

func (r *Recorder) finish(status string) {
	defer r.file.Close()
	if !r.changed && r.history.remove(r.id) == nil {
		r.id = 0
		return
	}
	r.add(line{Outcome: &Outcome{Files: r.lookAtTheEnd()}})
	r.add(line{End: status})
	r.commit(false)
}
