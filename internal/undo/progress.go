package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// stage is how far an undo has got with one action.
type stage byte

const (
	untouched stage = 0
	begun     stage = '>'
	done      stage = '='
)

// progress lets an undo go on after a kill or a failure. Its file has a line for
// each stage that an action reaches, and is removed when the undo is finished.
type progress struct {
	path   string
	stages map[int]stage
}

func openProgress(run *Run) (*progress, error) {
	p := &progress{path: strings.TrimSuffix(run.path, recordEnding) + progressEnding, stages: map[int]stage{}}
	text, err := os.ReadFile(p.path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	for _, word := range strings.Fields(string(text)) {
		// The stage comes last, so a line that was cut short has none.
		reached := stage(word[len(word)-1])
		number, torn := strconv.Atoi(word[:len(word)-1])
		if torn == nil && (reached == begun || reached == done) {
			p.stages[number] = reached
		}
	}
	return p, err
}

// note ignores a full disk. Without the note, a second try may refuse, but does no harm.
func (p *progress) note(a *Action, reached stage) {
	file, err := os.OpenFile(p.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, _ = fmt.Fprintf(file, "\n%d%c", a.number, reached)
		file.Close()
	}
}
