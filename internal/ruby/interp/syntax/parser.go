package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
)

// maxDepth is the deepest syntax that is read. Real Ruby gets what is deeper.
const maxDepth = 1000

type parser struct {
	program *Program
	src     string
	pos     int
	depth   int
	scope   *scope
	// afterSpaces is where skipSpaces last stopped, or -1.
	afterSpaces int
	// resumes maps the newline that ends the opening of a here document to the offset after its body.
	resumes map[int]int
	// statementStart is where the innermost statement began. Only there may a list be assigned.
	statementStart int
	// leaveDo is set where a do belongs to an enclosing loop or command.
	leaveDo bool
	// leaveBar is set in a block's parameters, which a bar ends.
	leaveBar bool
	// leaveEquals is set while a target is read.
	leaveEquals bool
}

// scope holds the local variables of one Routine.
type scope struct {
	names []string
	// outer is set for a block, which sees the variables around it.
	outer *scope
}

// Parse reads a file. The error is a *diag.Error, and does not prove that the code is invalid.
func Parse(source *diag.Source) (program *Program, err error) {
	text := strings.ReplaceAll(strings.TrimPrefix(source.Text, "\uFEFF"), "\r\n", "\n")
	program = &Program{Source: &diag.Source{Name: source.Name, Text: text}}
	p := &parser{program: program, src: text, afterSpaces: -1}
	// An error ends the whole parse, so it unwinds as a panic that goes no further than here.
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *diag.Error:
			program, err = nil, fault
		default:
			panic(fault)
		}
	}()
	if limit.Size.Passed(len(text)) {
		p.fail("too long a file")
	}
	if !utf8.ValidString(text) {
		p.fail("text that is not UTF-8")
	}
	p.magicComments()
	p.skipLineStart()
	program.Main = p.routine(false, func(r *Routine) { r.Body = p.statements() })
	if !p.atEnd() {
		p.unexpected()
	}
	return program, nil
}

// magicComments reads the comments that come before any code.
func (p *parser) magicComments() {
	for line := range strings.Lines(p.src) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		if !isComment && comment != "" {
			return
		}
		comment = strings.ToLower(strings.ReplaceAll(comment, "-", "_"))
		key, setting, _ := strings.Cut(comment, ":")
		key, setting = strings.Trim(key, " \t_*"), strings.Trim(setting, " \t_*")
		switch {
		case key == "frozen_string_literal":
			p.program.FrozenStrings = setting == "true"
		case (key == "coding" || key == "encoding") && setting != "utf_8":
			p.fail("a source encoding other than UTF-8")
		}
	}
}

func (p *parser) fail(format string, args ...any) {
	pos := diag.Pos{Source: p.program.Source, Line: p.program.Line(p.at())}
	panic(&diag.Error{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

func (p *parser) unexpected() {
	if p.atEnd() {
		p.fail("an unexpected end of the text")
	}
	next, _ := utf8.DecodeRuneInString(p.src[p.pos:])
	word := p.peekWord()
	if !isKeyword(word) {
		word = string(next)
	}
	p.fail("an unexpected %q", word)
}

// unsupported returns the node for the code from start to here.
func (p *parser) unsupported(start int, reason string) Node {
	p.program.Doubtful = true
	return &Unsupported{At: Offset(start), Reason: reason, Text: p.src[start:max(start, p.pos)]}
}

func (p *parser) at() Offset { return Offset(p.pos) }

func (p *parser) enter() {
	p.depth++
	if p.depth > maxDepth {
		p.fail("code that is nested more than %d deep", maxDepth)
	}
}

func (p *parser) leave() { p.depth-- }

// enclosed reads what stands between brackets or keywords, where the surroundings no longer matter.
func enclosed[T any](p *parser, read func() T) T {
	do, bar, equals := p.leaveDo, p.leaveBar, p.leaveEquals
	p.leaveDo, p.leaveBar, p.leaveEquals = false, false, false
	result := read()
	p.leaveDo, p.leaveBar, p.leaveEquals = do, bar, equals
	return result
}

// while reads with a flag of the parser set.
func while[T any](flag *bool, read func() T) T {
	before := *flag
	*flag = true
	result := read()
	*flag = before
	return result
}

// routine reads code in a new scope.
func (p *parser) routine(isBlock bool, read func(*Routine)) *Routine {
	around := p.scope
	p.scope = &scope{}
	if isBlock {
		p.scope.outer = around
	}
	r := enclosed(p, func() *Routine {
		r := &Routine{}
		read(r)
		return r
	})
	r.Slots = len(p.scope.names)
	r.Params.Plain = r.Params.arePlain()
	p.scope = around
	return r
}

// local returns the visible variable of a name, or nil.
func (p *parser) local(name string) *Local {
	depth := 0
	for s := p.scope; s != nil; s = s.outer {
		slot := slices.Index(s.names, name)
		if slot >= 0 {
			return &Local{Name: name, Depth: depth, Slot: slot}
		}
		depth++
	}
	return nil
}

// assigned returns the variable that an assignment to a name sets.
func (p *parser) assigned(name string) *Local {
	known := p.local(name)
	if known != nil {
		return known
	}
	return p.declare(name)
}

// declare adds a variable to the innermost scope. Of two with one name, code sees the first.
func (p *parser) declare(name string) *Local {
	if name != "" && name[0] != '_' && slices.Contains(p.scope.names, name) {
		p.fail("two parameters named %s", name)
	}
	p.scope.names = append(p.scope.names, name)
	return &Local{Name: name, Slot: len(p.scope.names) - 1}
}
