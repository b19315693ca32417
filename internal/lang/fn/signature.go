package fn

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"bunraku/internal/value/datatype"
)

// Overload is one way to call a function.
type Overload struct {
	text   string
	body   Body
	once   sync.Once
	parsed *signature // nil if the text needs a module's aliases
	// unlisted keeps the overload out of the message for a call that fits none.
	unlisted bool
}

// Sig returns an overload. The signature lists parameters, separated by commas,
// each a type in Puppet's syntax and a name:
//
//	String[1] name    required
//	Integer count?    optional; only optional and repeated ones may follow
//	Any rest*         repeated, any number of times
//	Any rest+         repeated, at least once
//	&2                last: a block that can be called with two arguments
//	&1-2              ... with one, or with two
//	&                 ... with any number
//	&1?               an optional block
//
// The types may name a module's aliases. Nothing is parsed until the first call.
func Sig(signature string, body Body) *Overload { return &Overload{text: signature, body: body} }

// Declared returns an overload that a module has declared. It has no body, and so serves only Func.Choose.
func Declared(declared datatype.Signature, unlisted bool) *Overload {
	s := &signature{}
	for _, p := range declared.Params {
		s.add(p)
	}
	if declared.Block != nil {
		s.block = &blockSignature{declared: declared.Block}
	}
	o := &Overload{unlisted: unlisted}
	o.once.Do(func() { o.parsed = s })
	return o
}

type signature struct {
	params []datatype.Param
	// fewest and most count arguments; most is -1 for no limit.
	fewest, most int
	block        *blockSignature
}

type blockSignature struct {
	optional     bool
	fewest, most int
	// declared, if it is set, stands for all of those.
	declared *datatype.Type
}

func (s *signature) add(p datatype.Param) {
	s.params = append(s.params, p)
	s.most++
	if p.Rest {
		s.most = -1
	}
	if !p.Optional {
		s.fewest++
	}
}

// signature returns the parsed overload. One that names aliases means
// something else in each environment, so it is kept with the compile.
func (o *Overload) signature(scope Scope) (*signature, error) {
	o.once.Do(func() { o.parsed, _ = parseSignature(o.text, nil) })
	if o.parsed != nil {
		return o.parsed, nil
	}
	switch state := scope.State(o, func() any {
		parsed, err := parseSignature(o.text, scope.Resolver())
		if err != nil {
			return err
		}
		return parsed
	}).(type) {
	case *signature:
		return state, nil
	default:
		return nil, fmt.Errorf("cannot read the signature (%s): %v", o.text, state)
	}
}

func parseSignature(text string, resolver datatype.Resolver) (*signature, error) {
	s := &signature{}
	if resolver == nil {
		resolver = func(name string) (*datatype.Type, error) { return nil, fmt.Errorf("%s is not a core type", name) }
	}
	for _, item := range splitParams(text) {
		if spec, isBlock := strings.CutPrefix(item, "&"); isBlock {
			var err error
			if s.block, err = parseBlock(spec); err != nil {
				return nil, err
			}
			continue
		}
		space := strings.LastIndexByte(item, ' ')
		if space < 0 {
			return nil, fmt.Errorf("%q is not a type and a name", item)
		}
		t, err := datatype.Parse(item[:space], resolver)
		if err != nil {
			return nil, err
		}
		mark := item[len(item)-1]
		s.add(datatype.Param{
			Name: strings.TrimRight(item[space+1:], "?*+"), Type: t,
			Optional: mark == '?' || mark == '*', Rest: mark == '*' || mark == '+', AtLeastOne: mark == '+',
		})
	}
	return s, nil
}

func parseBlock(spec string) (*blockSignature, error) {
	spec, optional := strings.CutSuffix(spec, "?")
	if spec == "" {
		return &blockSignature{optional: optional, most: -1}, nil
	}
	low, high, isRange := strings.Cut(spec, "-")
	if !isRange {
		high = low
	}
	fewest, lowErr := strconv.Atoi(low)
	most, highErr := strconv.Atoi(high)
	if lowErr != nil || highErr != nil {
		return nil, fmt.Errorf("%q is not a block's number of arguments", spec)
	}
	return &blockSignature{optional: optional, fewest: fewest, most: most}, nil
}

// splitParams cuts at the commas that are outside brackets, strings and patterns.
func splitParams(text string) []string {
	var items []string
	depth, start, quote := 0, 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"' || c == '/':
			quote = c
		case c == '[':
			depth++
		case c == ']':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if last := strings.TrimSpace(text[start:]); last != "" {
		items = append(items, last)
	}
	return items
}
