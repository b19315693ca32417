package plugins

import (
	"fmt"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// journal lists what the interpreter's attempt at a call asked of Puppet. What
// it did cannot be undone. So when the child runs the call from its start, the
// journal answers in Puppet's place: each action happens once, and each
// question gets the answer that it had at that point.
type journal struct {
	entries []entry
	logged  []diag.Entry
	// replaying is set once the child has the call. Entries are then used up from the front.
	replaying bool
	// finished is set if the interpreter has finished the call, which the child repeats only for its state.
	finished bool
	// stage holds the answers that were given since the last action that has been replayed.
	stage map[question]answer
}

type questionKind uint8

const (
	askVariable questionKind = iota
	askLookup
	askVisible
	askResource
	askResources
	askNames
	// The rest are actions.
	doAssign
	doCall
	doYield
)

type question struct {
	kind questionKind
	// top is set for one that was put to the top scope.
	top  bool
	name string
}

type answer struct {
	value     value.Value
	found     bool
	err       error
	resources []*catalog.Resource
	names     []string
}

type entry struct {
	question
	args value.Array
	answer
}

func (e entry) isAction() bool { return e.kind >= doAssign }

// newJournal returns an empty journal, in the memory of a discarded one if there is any.
func (t *tierChoices) newJournal() journal {
	last := len(t.spareEntries) - 1
	if last < 0 {
		return journal{}
	}
	entries := t.spareEntries[last]
	t.spareEntries = t.spareEntries[:last]
	return journal{entries: entries}
}

// discard takes back the memory of a journal that the child will never replay.
func (t *tierChoices) discard(j *journal) {
	if cap(j.entries) > 0 {
		t.spareEntries = append(t.spareEntries, j.entries[:0])
		j.entries = nil
	}
}

// replay turns the journal from recording to answering.
func (j *journal) replay() {
	j.replaying = true
	j.beginStage()
}

func (j *journal) beginStage() {
	j.stage = map[question]answer{}
	for len(j.entries) > 0 && !j.entries[0].isAction() {
		j.stage[j.entries[0].question] = j.entries[0].answer
		j.entries = j.entries[1:]
	}
}

func (j *journal) read(q question, ask func() answer) answer {
	if !j.replaying {
		got := ask()
		j.entries = append(j.entries, entry{question: q, answer: got})
		return got
	}
	got, known := j.stage[q]
	if known {
		return got
	}
	// The child reads a template's variables before it begins, and the interpreter as it goes.
	if q.kind == askVariable && j.willAssign(q.name) {
		return answer{value: value.Undef}
	}
	return ask()
}

func (j *journal) willAssign(name string) bool {
	return slices.ContainsFunc(j.entries, func(e entry) bool { return e.kind == doAssign && e.name == name })
}

func (j *journal) act(q question, args value.Array, do func() (value.Value, error)) (value.Value, error) {
	if !j.replaying {
		result, err := do()
		j.entries = append(j.entries, entry{question: q, args: args, answer: answer{value: result, err: err}})
		return result, err
	}
	at := slices.IndexFunc(j.entries, func(e entry) bool { return e.question == q })
	if at < 0 {
		// The interpreter renders nested templates by itself, so what they ask is still in the stage.
		if len(j.entries) == 0 {
			j.stage = nil
		}
		return do()
	}
	past := j.entries[at]
	if !value.Equal(past.args, args) {
		return nil, fmt.Errorf("this Ruby code had begun without Ruby and cannot go on in it, because it now %s with other values."+
			" Does it use random numbers or the time? With the setting twins off, it runs in Ruby from the start", q.action())
	}
	j.entries = j.entries[at+1:]
	j.beginStage()
	return past.value, past.err
}

func (q question) action() string {
	switch q.kind {
	case doAssign:
		return "sets $" + q.name
	case doCall:
		return "calls " + q.name
	}
	return "calls its block"
}

// admits reports whether a message is to be logged, which it is not if the interpreter has done so.
func (j *journal) admits(message diag.Entry) bool {
	if !j.replaying {
		j.logged = append(j.logged, message)
		return true
	}
	at := slices.IndexFunc(j.logged, func(past diag.Entry) bool { return past.Level == message.Level && past.Message == message.Message })
	if at >= 0 {
		j.logged = slices.Delete(j.logged, at, at+1)
	}
	return at < 0
}
