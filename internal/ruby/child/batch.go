package child

import (
	"slices"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// batchSize bounds one call, which has the time limit of any other.
const batchSize = 100

// earlyAnswer is what Ruby said of one instance in a batch, until that is asked.
type earlyAnswer struct {
	question resource.Question
	value    value.Value
	err      error
}

func operationOf(question resource.Question) string {
	if question == resource.WhichProvider {
		return "provider"
	}
	return "relations"
}

// Expect implements resource.Batcher, since a call costs more than most answers. A batch
// ends at its first failure. The instances that it did not reach are asked one by one.
func (t *Type) Expect(question resource.Question, instances []resource.Instance) {
	if question == resource.WhetherInSync {
		return
	}
	var open []*instance
	for _, one := range instances {
		in, ours := one.(*instance)
		if ours && (question != resource.WhichProvider || !in.knowsProvider()) {
			open = append(open, in)
		}
	}
	for batch := range slices.Chunk(open, batchSize) {
		if len(batch) == 1 || !t.askAll(question, batch) {
			return
		}
	}
}

// askAll reports whether each instance got an answer.
func (t *Type) askAll(question resource.Question, batch []*instance) bool {
	ids := make(value.Array, len(batch))
	for i, in := range batch {
		ids[i] = in.id
	}
	reply, err := t.runtime.call(t.plugin, nil, "resources.ask_each", value.String(operationOf(question)), ids)
	if err != nil {
		batch[0].early = &earlyAnswer{question: question, err: err}
		return false
	}
	answers := asList(reply).list(0)
	for i, answer := range answers {
		batch[i].early = &earlyAnswer{question: question, value: answer}
	}
	if len(answers) < len(batch) {
		batch[len(answers)].early = &earlyAnswer{question: question, err: t.runtime.failure(asList(reply).at(1))}
	}
	return len(answers) == len(batch)
}

// ask takes the answer that a batch has left, or else calls Ruby.
func (in *instance) ask(question resource.Question) (value.Value, error) {
	early := in.early
	in.early = nil
	if early != nil && early.question == question {
		return early.value, early.err
	}
	return in.call(operationOf(question))
}
