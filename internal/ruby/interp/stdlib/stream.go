package stdlib

import (
	"strings"

	"bunraku/internal/ruby/interp"
)

var stringIOClass = interp.BuiltinClass("StringIO", interp.ObjectClass, interp.EnumerableModule)

// stream is a StringIO, or a file that is open for reading. A file is read whole, when its content is first needed.
type stream struct {
	interp.Header
	class *interp.Class
	// path is that of a file.
	path           string
	content        *interp.String
	position       int
	loaded, closed bool
}

// Class implements interp.Object.
func (s *stream) Class() *interp.Class { return s.class }

func streamLibrary() interp.Library {
	return interp.Library{Features: []string{"stringio"}, Definitions: definitions{
		{Class: ioClass, Methods: readingMethods()},
		{Class: fileClass, Methods: aliased(methods{"path to_path": textGetter(func(s *stream) string { return s.path })})},
		{Class: stringIOClass, Methods: readingMethods()},
		{Class: stringIOClass, ClassMethods: aliased(methods{"new open": newStringIO}), Methods: aliased(methods{
			"string":      getter(func(s *stream) object { return s.content }),
			"size length": intGetter(func(s *stream) int { return len(s.content.Text()) }),
			"puts":        method(func(c *call, s *stream) (object, error) { return s.puts(c, c.Rest(0)), nil }),
			"write":       method(func(c *call, s *stream) (object, error) { return s.write(c, c.Rest(0)...), nil }),
			"print": method(func(c *call, s *stream) (object, error) {
				s.write(c, c.Arg(0))
				s.write(c, c.Rest(1)...)
				return interp.Nil, nil
			}),
			"<<": method(func(c *call, s *stream) (object, error) {
				s.write(c, c.Arg(0))
				return s, nil
			}),
		})},
	}}
}

func readingMethods() methods {
	return aliased(methods{
		"read": method(func(c *call, s *stream) (object, error) {
			text, err := s.readAll(c)
			return s.content.With(text), err
		}),
		"readlines":      method(func(c *call, s *stream) (object, error) { return s.readLines(c) }),
		"each_line each": method(func(c *call, s *stream) (object, error) { return s.eachLine(c) }),
		"gets":           method(func(c *call, s *stream) (object, error) { return s.nextLine(c, c.Options().Flag("chomp")) }),
		"readline": method(func(c *call, s *stream) (object, error) {
			line, err := s.nextLine(c, c.Options().Flag("chomp"))
			if err == nil && interp.IsNil(line) {
				return nil, c.Raise(interp.EOFError, "end of file reached")
			}
			return line, err
		}),
		"eof? eof": method(func(c *call, s *stream) (object, error) {
			rest, err := s.unread(c)
			return interp.Bool(rest == ""), err
		}),
		"rewind": method(func(c *call, s *stream) (object, error) {
			_, err := s.unread(c)
			s.position = 0
			return interp.Int(0), err
		}),
		"close": method(func(c *call, s *stream) (object, error) {
			c.Modify(s)
			s.closed = true
			return interp.Nil, nil
		}),
		"closed?": predicate(func(s *stream) bool { return s.closed }),
	})
}

func newStringIO(c *call) (object, error) {
	made := &stream{class: stringIOClass, content: interp.NewString(""), loaded: true}
	if c.Has(0) {
		made.content = interp.ArgAs[*interp.String](c, 0)
	}
	return made.lend(c)
}

// lend gives the stream to the block of open, if there is one, and then closes it.
func (s *stream) lend(c *call) (object, error) {
	if c.Name == "new" || !c.HasBlock() {
		return s, nil
	}
	defer func() { s.closed = true }()
	return c.Yield(s)
}

// sourceText returns argument i, which is a string, or a stream to read.
func sourceText(c *call, i int) (string, error) {
	source, isStream := c.Arg(i).(*stream)
	if isStream {
		return source.readAll(c)
	}
	return c.Text(i), nil
}

// unread comes before any reading, and returns what is left.
func (s *stream) unread(c *call) (string, error) {
	if s.closed || s.position > len(s.content.Text()) {
		interp.Decline("a stream that is closed, or whose string was cut")
	}
	c.Modify(s)
	if !s.loaded {
		text, err := readFile(c, s.path)
		if err != nil {
			return "", err
		}
		s.content = s.content.With(text)
		s.loaded = true
	}
	return s.content.Text()[s.position:], nil
}

func (s *stream) readAll(c *call) (string, error) {
	rest, err := s.unread(c)
	s.position += len(rest)
	return rest, err
}

// nextLine returns nil at the end.
func (s *stream) nextLine(c *call, chomp bool) (object, error) {
	rest, err := s.unread(c)
	if rest == "" {
		return interp.Nil, err
	}
	line, _, ended := strings.Cut(rest, "\n")
	if ended {
		line = rest[:len(line)+1]
	}
	s.position += len(line)
	if chomp && ended {
		line = strings.TrimSuffix(line[:len(line)-1], "\r")
	}
	return s.content.With(line), nil
}

func (s *stream) readLines(c *call) (object, error) {
	lines := interp.NewArray(nil)
	return lines, s.visitLines(c, func(line object) error {
		lines.Push(c.VM, line)
		return nil
	})
}

func (s *stream) eachLine(c *call) (object, error) {
	if !c.HasBlock() {
		return enumerator(c)
	}
	return s, s.visitLines(c, func(line object) error {
		_, err := c.Yield(line)
		return err
	})
}

func (s *stream) visitLines(c *call, visit func(line object) error) error {
	chomp := c.Options().Flag("chomp")
	for {
		line, err := s.nextLine(c, chomp)
		if err != nil || interp.IsNil(line) {
			return err
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// write adds text at the end, and returns the number of bytes.
func (s *stream) write(c *call, items ...object) object {
	start := s.position
	for _, item := range items {
		text := checkedText(c.ToString(item))
		if s.closed || s.position != len(s.content.Text()) || s.content.Binary() {
			c.Unknown()
		}
		c.Modify(s)
		s.content.Append(c.VM, interp.NewString(text))
		s.position += len(text)
	}
	return interp.Int(s.position - start)
}

func (s *stream) puts(c *call, items []object) object {
	c.Enter()
	defer c.Leave()
	if len(items) == 0 {
		s.write(c, interp.NewString("\n"))
	}
	for _, item := range items {
		nested, isArray := item.(*interp.Array)
		switch {
		case !isArray:
			s.write(c, interp.NewString(strings.TrimSuffix(checkedText(c.ToString(item)), "\n")+"\n"))
		case nested.Len() == 0:
			c.Unknown()
		default:
			s.puts(c, nested.Items())
		}
	}
	return interp.Nil
}
