package review

import (
	"context"
	"fmt"
	"slices"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/review/fleet"
)

// Surroundings is what a server would tell a compile, as far as a review has it.
type Surroundings struct {
	// Fleet is nil without a server or a snapshot.
	Fleet *fleet.Fleet
	// Classifier is asked about the real nodes whose facts come from files. A fleet's are classified already.
	Classifier compile.Classifier
	// Environment is the one that the code under review stands for.
	Environment string
}

// Member returns one of the fleet's nodes, which is fetched only when it is compiled.
func (s Surroundings) Member(name string) Subject {
	return Subject{Name: name, Node: compile.Node{Name: name}, complete: func(context.Context) (compile.Node, error) {
		node, err := s.Fleet.Node(name)
		return s.Fleet.Join(node, s.Environment), err
	}}
}

// Real returns a node that exists, given its facts.
func (s Surroundings) Real(node compile.Node) Subject {
	subject := s.join(Subject{Name: node.Name, Node: node})
	if len(s.Classifier) == 0 {
		return subject
	}
	node = subject.Node
	subject.complete = func(ctx context.Context) (compile.Node, error) {
		class, err := s.Classifier.Ask(ctx, node.Name)
		if err != nil {
			return node, fmt.Errorf("Failed when searching for node %s: %w", node.Name, err)
		}
		return node.Classified(class), nil
	}
	return subject
}

func (s Surroundings) join(subject Subject) Subject {
	if s.Fleet != nil {
		subject.Node = s.Fleet.Join(subject.Node, s.Environment)
	}
	return subject
}

// members returns the fleet's nodes in the environment. The others would never get this code.
func (s Surroundings) members(log diag.Logger) ([]string, error) {
	if s.Fleet == nil {
		return nil, nil
	}
	var names, others []string
	for _, member := range s.Fleet.Members {
		if member.Environment == s.Environment {
			names = append(names, member.Name)
		} else {
			others = append(others, member.Environment)
		}
	}
	elsewhere := fmt.Sprintf("%s in %s", Count(len(others), "node"), List(slices.Compact(slices.Sorted(slices.Values(others))), 10))
	switch {
	case len(s.Fleet.Members) == 0:
		return nil, &diag.Error{Message: "The fleet has no active node that has sent its facts"}
	case len(names) == 0:
		return nil, &diag.Error{Message: "The fleet has no node in the environment " + s.Environment, Hint: "It has " + elsewhere + ". Choose with --environment."}
	case len(others) > 0:
		log.Log(diag.Entry{Level: diag.Notice, Message: "Leaving out " + elsewhere + ". Choose another environment with --environment."})
	}
	return names, nil
}

// Complete returns the subject with all that has to be asked for. A failure to get it fails the subject's compile.
func (s Subject) Complete(ctx context.Context) Subject {
	if s.complete == nil {
		return s
	}
	node, err := s.complete(ctx)
	if err == nil {
		s.Node = node
	}
	s.complete, s.Err = nil, err
	return s
}
