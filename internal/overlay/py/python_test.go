package py

import (
	"encoding/json"
	"math"
	"math/big"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/testenv"
)

// comparison collects expressions with our answers, and then asks the real Python.
type comparison struct{ questions, ours []string }

// add takes an expression in Python, and the same in Go.
func (c *comparison) add(python string, evaluate func() Value) {
	answer := "error"
	_ = Catch(func() { answer = Repr(evaluate()) }) // Our errors have other words than Python's.
	c.questions = append(c.questions, python)
	c.ours = append(c.ours, answer)
}

func (c *comparison) check(t *testing.T) {
	t.Helper()
	const script = `
import datetime, json, sys
from math import inf, nan
def answer(question):
    try:
        result = eval(question)
        return "error" if isinstance(result, complex) else repr(result)
    except Exception:
        return "error"
json.dump([answer(question) for question in json.load(sys.stdin)], sys.stdout)`
	input, _ := json.Marshal(c.questions)
	command := exec.Command(testenv.Program(t, "python3"), "-c", script)
	command.Stdin = strings.NewReader(string(input))
	output, err := command.Output()
	var theirs []string
	if err != nil || json.Unmarshal(output, &theirs) != nil || len(theirs) != len(c.ours) {
		t.Fatalf("python3 gave %d of %d answers: %v", len(theirs), len(c.ours), err)
	}
	for i, want := range theirs {
		if c.ours[i] != want {
			t.Errorf("%s is %.80s, not %.80s", c.questions[i], want, c.ours[i])
		}
	}
}

func numbers() []Value {
	return []Value{
		NewInt(0), NewInt(1), NewInt(-7), NewInt(3), NewInt(1<<53 + 1), Int{new(big.Int).Lsh(big.NewInt(-1), 70)}, Bool(true),
		Float(0), Float(2.5), Float(-0.125), Float(1 << 53), Float(1e16), Float(1.5e-7), Float(1234567.891), Float(math.Inf(1)),
	}
}

func samples() []Value {
	return append(numbers(),
		NoneType{}, Str(""), Str("it's"), Str("é\n\x7f😀\"'"), NewList(), NewList(NewInt(1), Str("a")), NewList(Float(1)),
		Tuple{NewInt(1)}, new(Dict).Set(Str("k"), NewList(NoneType{})))
}

func source(v Value) string { return "(" + Repr(v) + ")" }

func TestOperatorsAgreeWithPython(t *testing.T) {
	var c comparison
	for _, a := range samples() {
		c.add("bool"+source(a), func() Value { return Bool(Truth(a)) })
		c.add("str("+source(a)+")", func() Value { return Str(ToStr(a)) })
		c.add("len("+source(a)+")", func() Value { return NewInt(Len(a)) })
		for _, b := range samples() {
			c.add(source(a)+"=="+source(b), func() Value { return Bool(Equal(a, b)) })
			c.add(source(a)+"<"+source(b), func() Value { return Bool(Compare(a, b) < 0) })
			c.add(source(a)+" in "+source(b), func() Value { return Bool(Contains(b, a)) })
			for _, op := range strings.Fields("+ - * / // %") {
				c.add(source(a)+op+source(b), func() Value { return Arith(op, a, b) })
			}
		}
	}
	for _, a := range numbers() {
		for _, b := range []Value{NewInt(0), NewInt(2), NewInt(-1), Float(0.5)} {
			c.add(source(a)+"**"+source(b), func() Value { return Arith("**", a, b) })
		}
		for _, digits := range []int{-20, -1, 0, 2, 400} {
			c.add("round("+source(a)+","+strconv.Itoa(digits)+")", func() Value { return Round(a, digits) })
		}
	}
	c.check(t)
}

func TestFormatsAgreeWithPython(t *testing.T) {
	var c comparison
	for _, v := range samples() {
		for spec := range strings.SplitSeq("|8|<6|*^9|=+8|08|+| |,|_|010,|#x|#X|#010_b|o|d|n|s|.2s|.2|.0|f|.0f|#.0f|#.0e|#|,.2f|e|.1E|g|.3G|#g|.1%|q", "|") {
			c.add("format("+source(v)+","+Repr(Str(spec))+")", func() Value { return Str(FormatValue(v, spec)) })
		}
		for format := range strings.SplitSeq("%s|%r|%a|%-6s.|%.2s|%d|%i|%+05d|% d|%.3d|%x|%#X|%#o|%f|%08.2f|%e|%g|%#g|%%%s|%(k)s|%s%s|%|%y|none", "|") {
			c.add(Repr(Str(format))+"%"+source(v), func() Value { return Str(Percent(format, v)) })
		}
	}
	for _, format := range strings.Fields("{}{} {1}{0} {}{0} {2} {n} {m} {!r} {0!s:>4} {0:{1}} {{}} { } {0:{1:{1}}} {!a} {!x}") {
		f := &Formatter{Args: []Value{Str("a"), NewInt(3)}, Named: new(Dict).Set(Str("n"), Float(1))}
		c.add(Repr(Str(format))+".format('a', 3, n=1.0)", func() Value { return Str(f.Format(format)) })
	}
	c.check(t)
}

func TestJSONAndTimesAgreeWithPython(t *testing.T) {
	var c comparison
	for _, v := range samples() {
		c.add("json.dumps("+source(v)+", indent=4, sort_keys=True)", func() Value { return Str(NiceJSON().Dump(v)) })
	}
	for _, text := range []string{`{"a": 1, "a": 2}`, `[1.0, -0, 1E2, 123456789012345678901234567890]`, `"\ud83d\ude00"`, `[1,]`, `/**/1`, `01`, ``} {
		c.add("json.loads("+Repr(Str(text))+")", func() Value {
			v, err := ReadJSON(&diag.Source{Text: text})
			Check(err)
			return v
		})
	}
	moment := Time{Time: time.Date(2021, 1, 3, 0, 5, 9, 7000, time.UTC), HasClock: true}
	for _, letter := range "aAbBcdDeFGHIjmMpSTuUVwWxXyYzZf%" {
		format := "%" + string(letter)
		c.add("datetime.datetime(2021, 1, 3, 0, 5, 9, 7).strftime('"+format+"')", func() Value { return Str(moment.Strftime(format)) })
	}
	c.check(t)
}
