package resource

import "cmp"

// EachProperty visits the managed properties in order. Visit reports whether one
// was in sync. If "ensure" was not, or the resource does not exist, the others
// are left out. It reports whether they were left out for the second reason.
func EachProperty(s State, visit func(property string) (inSync bool)) (absent bool) {
	managed := s.Managed()
	if len(managed) > 0 && managed[0] == "ensure" {
		if !visit("ensure") {
			return false
		}
		managed = managed[1:]
	}
	if !s.Exists() {
		return true
	}
	for _, property := range managed {
		visit(property)
	}
	return false
}

// Difference is Compare, with the change's Property filled in.
func Difference(s State, property string) (*Change, error) {
	change, err := s.Compare(property)
	if change != nil {
		change.Property = property
	}
	return change, err
}

// eachDifference hands on each difference, until there is an error.
func eachDifference(s State, handle func(*Change) error) (err error) {
	EachProperty(s, func(property string) bool {
		if err != nil {
			return false
		}
		var change *Change
		change, err = Difference(s, property)
		if change != nil && err == nil {
			err = handle(change)
		}
		return change == nil && err == nil
	})
	return err
}

// Differences returns what a run would change.
func Differences(s State) (changes []*Change, err error) {
	err = eachDifference(s, func(change *Change) error {
		changes = append(changes, change)
		return nil
	})
	return changes, err
}

// InSync is Probe for a type whose Read and Compare have no side effects:
// InSync(instance.Read()).
func InSync(s State, err error) bool {
	if err != nil {
		return false
	}
	changes, err := Differences(s)
	return len(changes) == 0 && err == nil
}

// Make applies a change, and returns it with the message of its outcome.
func Make(s State, change Change) (Change, error) {
	if err := s.Apply(change); err != nil {
		return change, err
	}
	if describer, ok := s.(OutcomeDescriber); ok {
		change.Message = cmp.Or(describer.DescribeOutcome(change), change.Message)
	}
	return change, nil
}

// Flush saves the changes of an instance that saves them together.
func Flush(instance Instance) error {
	if flusher, ok := instance.(Flusher); ok {
		return flusher.Flush()
	}
	return nil
}

// Converge reads, changes and flushes a resource outside any run's graph. It
// stops at the first error, and returns the changes made until then.
func Converge(instance Instance) (changes []*Change, err error) {
	s, err := instance.Read()
	if err != nil {
		return nil, err
	}
	err = eachDifference(s, func(change *Change) error {
		made, err := Make(s, *change)
		if err == nil {
			changes = append(changes, &made)
		}
		return err
	})
	if err != nil || len(changes) == 0 {
		return changes, err
	}
	return changes, Flush(instance)
}
