// Package undo records how to reverse the changes of a run, and works out what reversing them takes.
//
//	run.go       Run: one run's record, and its format
//	history.go   the folder of records: listing it, and keeping it within bounds
//	recorder.go  writing a record as the changes are made
//	capture.go   recording files and trees
//	forecast.go  recording several coming changes with one sync
//	secrets.go   the paths that have held a Sensitive value
//	image.go     what is at a path
//	check.go     Reversal: what can be reversed, and what has changed since
//	progress.go  how far an undo has got
//	restore.go   the resource type that puts a path back
//
// A record is a file of JSON lines, to which a run only adds. The old content of
// a file follows the line of its action, as it is.
package undo

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
)

// version is that of the record's format.
const version = 1

// Header is the first line of a record.
type Header struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Command is apply, agent, resource, undo, or watch for a repair.
	Command string `json:"command"`
	// Watched marks a run of a process that goes on to repair drift.
	Watched       bool   `json:"watched,omitempty"`
	Environment   string `json:"environment"`
	Configuration string `json:"configuration,omitempty"`
	// Undoes is the run that this one reverses, or 0.
	Undoes int `json:"undoes,omitempty"`
	// Settings and Synced locate the code of modules' types. Synced means an agent's plugins.
	Settings map[string]string `json:"settings,omitempty"`
	Synced   bool              `json:"synced,omitempty"`
	Salt     string            `json:"salt"`
	// Boot names the start of the machine that the run came after.
	Boot string `json:"boot,omitempty"`
}

// Action is one thing that reversing a run takes, or cannot do. It has a Path, a
// Back or a Refresh, or else only says what is Lost.
type Action struct {
	Resource string `json:"resource"`
	// Refreshes lists the resources that the change sent an event to.
	Refreshes []string `json:"refreshes,omitempty"`
	Lost      string   `json:"lost,omitempty"`

	// Path has no link among its folders.
	Path   Text            `json:"path,omitempty"`
	Extent resource.Extent `json:"extent,omitempty"`
	// Before is nil if an earlier action has all that is needed of the path.
	Before *Image `json:"before,omitempty"`
	// Stored is the number of bytes of content that follow the line.
	Stored int64 `json:"stored,omitempty"`

	// Back and Refresh are each a catalog of one resource.
	Back     json.RawMessage `json:"back,omitempty"`
	Destroys bool            `json:"destroys,omitempty"`
	Refresh  json.RawMessage `json:"refresh,omitempty"`

	// number counts from 0, and offset is where the content begins.
	number int
	offset int64
	// after is Back with the values that the run left, if those are known.
	after json.RawMessage
}

// Outcome follows the changes to one resource. One without a Resource only brings Files up to date.
type Outcome struct {
	Resource string   `json:"resource,omitempty"`
	Messages []string `json:"messages,omitempty"`
	// Files and Declared say how the run left things, the latter by the number of an action.
	Files    []Left                  `json:"files,omitempty"`
	Declared map[int]json.RawMessage `json:"declared,omitempty"`
}

// Left is how a run left a path.
type Left struct {
	Path Text `json:"path"`
	Image
}

// line has one of its fields.
type line struct {
	Header  *Header  `json:"run,omitempty"`
	Action  *Action  `json:"action,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
	// NewForecast withdraws the Foreseen actions before it.
	NewForecast bool    `json:"new_forecast,omitempty"`
	Foreseen    *Action `json:"foreseen,omitempty"`
	// Came is the path of a Foreseen action that now takes its place among the others.
	Came Text `json:"came,omitempty"`
	// End is the status of the run's report.
	End string `json:"end,omitempty"`
}

// Run is the record of a run that changed something.
type Run struct {
	Header
	ID int
	// Status is changed or failed, or else interrupted or partial if the record has no end.
	Status string
	// Partial says that some changes could not be recorded.
	Partial  bool
	Actions  []*Action
	Outcomes []*Outcome

	path string
	// left is how the run left each path, where that is known.
	left     map[Text]*Image
	forecast forecast
}

// Interrupted is the status of a run that was killed, or is still going on.
const Interrupted = "interrupted"

// readRun takes a record as far as it is whole, since a kill may have cut its last line.
func readRun(path string) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	run := &Run{Header: Header{Time: info.ModTime().UTC()}, Status: Interrupted, path: path, left: map[Text]*Image{}}
	if err := run.readLines(file, info.Size()); err != nil {
		return nil, err
	}
	run.adoptForecast()
	return run, nil
}

func (r *Run) readLines(file *os.File, size int64) error {
	reader := bufio.NewReader(file)
	for offset := int64(0); ; {
		text, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		// A crash may leave zeros in place of what was not synced.
		if offset > 0 && r.mayHaveCrashed() && bytes.IndexByte(text, 0) >= 0 {
			return nil
		}
		var l line
		err = json.Unmarshal(text, &l)
		if l.Header != nil && l.Header.Version > version {
			return fmt.Errorf("%s has version %d, and the newest known is %d", r.path, l.Header.Version, version)
		}
		action := cmp.Or(l.Action, l.Foreseen, &Action{})
		if err != nil || (offset == 0) != (l.Header != nil) || action.Stored < 0 || l.Came != "" && r.forecast.find(l.Came) == nil {
			return fmt.Errorf("%s is damaged at byte %d", r.path, offset)
		}
		offset += int64(len(text))
		if action.Stored > size-offset {
			return nil
		}
		if action.Stored > 0 {
			action.offset = offset
			offset += action.Stored
			reader.Reset(io.NewSectionReader(file, offset, size-offset))
		}
		r.add(l)
	}
}

func (r *Run) add(l line) {
	switch {
	case l.Header != nil:
		r.Header = *l.Header
	case l.Action != nil:
		l.Action.number = len(r.Actions)
		r.Actions = append(r.Actions, l.Action)
		delete(r.left, l.Action.Path)
		r.forecast = r.forecast.without(l.Action.Path)
	case l.Came != "":
		r.add(line{Action: r.forecast.find(l.Came)})
	case l.NewForecast:
		r.forecast = nil
	case l.Foreseen != nil:
		r.forecast = append(r.forecast, l.Foreseen)
	case l.Outcome != nil:
		if l.Outcome.Resource != "" {
			r.Outcomes = append(r.Outcomes, l.Outcome)
		}
		for _, file := range l.Outcome.Files {
			r.left[file.Path] = &file.Image
		}
		for number, after := range l.Outcome.Declared {
			if number >= 0 && number < len(r.Actions) {
				r.Actions[number].after = after
			}
		}
	case l.End != "":
		r.Status = l.End
	}
}

// Note is a remark about one resource.
type Note struct {
	Resource string `json:"resource"`
	Message  string `json:"message"`
}

// Lost lists what the record says cannot be reversed.
func (r *Run) Lost() []Note {
	notes := []Note{}
	if r.Partial {
		notes = append(notes, Note{fmt.Sprint("Run ", r.ID), "its later changes could not be recorded"})
	}
	for _, a := range r.Actions {
		if a.Lost != "" {
			notes = append(notes, Note{a.Resource, a.Lost})
		}
	}
	return notes
}

func encode(decl *catalog.Resource) (json.RawMessage, error) {
	return (&catalog.Catalog{Resources: []*catalog.Resource{decl}}).Encode()
}

func decode(encoded json.RawMessage) (*catalog.Resource, error) {
	cat, err := catalog.Decode(&diag.Source{Name: "the record", Text: string(encoded)})
	if err != nil {
		return nil, err
	}
	if len(cat.Resources) != 1 {
		return nil, errors.New("the record is damaged")
	}
	return cat.Resources[0], nil
}
