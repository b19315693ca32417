package query

import "strings"

// ParseField reads a field as an AST has it, such as facts.disks."sda.1".parts[0].
func ParseField(text string) (Field, error) {
	s := scanner{text: text, inAST: true}
	field, err := s.field()
	if err != nil || s.at < len(text) {
		return field, Errorf(0, "%.100q is not a field", text)
	}
	field.At = 0
	return field, nil
}

func (s *scanner) field() (Field, error) {
	root := s.word()
	if root.Text == "" {
		return Field{}, s.expected("a field")
	}
	s.skip("?")
	field := Field{Name: root, Root: s.text[root.At-1 : s.at]}
	for s.skip(".") {
		step, err := s.step()
		if err != nil {
			return field, err
		}
		field.Path = append(field.Path, step)
		field.Path = append(field.Path, s.indexes()...)
		if len(field.Path) > MaxPath {
			return field, Errorf(root.At, "a path has more than the limit of %d steps", MaxPath)
		}
	}
	field.Text = s.text[root.At-1 : s.at]
	return field, nil
}

func (s *scanner) step() (Step, error) {
	switch {
	case s.skip(`match("`):
		pattern, err := s.through(`")`)
		return Step{Key: pattern, IsPattern: true}, err
	case s.skip(`match('`):
		pattern, err := s.through(`')`)
		return Step{Key: pattern, IsPattern: true}, err
	case s.skip(`"`):
		key, err := s.through(`"`)
		return Step{Key: key}, err
	}
	// An AST's field is a string of its own, so nothing but the path's own marks ends a key.
	ends := " \t\r\n.\",[]!<=>~(){}"
	if s.inAST {
		ends = ".["
	}
	length := strings.IndexAny(s.rest(), ends)
	if length < 0 {
		length = len(s.rest())
	}
	if length == 0 {
		return Step{}, s.expected("a key after the dot")
	}
	s.at += length
	return Step{Key: s.text[s.at-length : s.at]}, nil
}

// indexes reads any number of [0].
func (s *scanner) indexes() []Step {
	var steps []Step
	for {
		start := s.at
		if !s.skip("[") {
			return steps
		}
		digits := s.digits()
		if digits == "" || !s.skip("]") {
			s.at = start
			return steps
		}
		steps = append(steps, Step{Key: digits, IsIndex: true})
	}
}
