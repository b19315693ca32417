package syntax

import (
	"errors"
	"os"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
)

type example struct {
	text, want string
	template   bool
}

func examples(t testing.TB) []example {
	file, err := os.ReadFile("testdata/examples.txt")
	if err != nil {
		t.Fatal(err)
	}
	var all []example
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(file), "\n"), "\n===\n") {
		var e example
		e.text, e.want, _ = strings.Cut(entry, "\n--> ")
		e.text, e.template = strings.CutPrefix(e.text, "epp: ")
		all = append(all, e)
	}
	return all
}

func TestExamplesGiveTheirTreeOrError(t *testing.T) {
	for _, e := range examples(t) {
		texts := []string{e.text}
		if !e.template {
			texts = append(texts, strings.ReplaceAll(e.text, "\n", "\r\n"), e.text+"\n")
		}
		for _, text := range texts {
			got, err := outlineOf(text, e.template)
			if fault, ok := strings.CutPrefix(e.want, "error: "); ok {
				if err == nil || !strings.Contains(err.Error(), fault) {
					t.Errorf("%q: got %v, want the error %q", text, err, fault)
				}
			} else if got != e.want {
				t.Errorf("%q: %v\n got %s\nwant %s", text, err, got, e.want)
			}
		}
	}
}

func TestBadFilesAreRefusedWithTheirCause(t *testing.T) {
	const deep = "max_code_nesting"
	for text, want := range map[string]string{
		"\xEF\xBB\xBFf()": "UTF-8 Byte Order mark",
		"\xFF\xFEf\x00":   "UTF-16 Byte Order mark",
		"f()\n# caf\xE9":  "the byte E9 (file: f, line: 2, column: 6)",
		"f(“a”)":          "plain quotes",
		"f(\n[1,\n":       "The '[' on line 2 is never closed",
		"$1 = 1 $2 = 2":   "Also: Illegal attempt to assign to the numeric match result variable '$2'",
		strings.Repeat(" ", limit.Size.Value()+1):     "max_size",
		strings.Repeat("[", 1e5):                      deep,
		strings.Repeat(`"${`, 1e5):                    deep,
		strings.Repeat("!", 1e5):                      deep,
		strings.Repeat("@", 1e5):                      deep,
		strings.Repeat("$a=", 1e5):                    deep,
		"1" + strings.Repeat("+1", 1e5):               deep,
		"if 1 {}" + strings.Repeat("elsif 1 {}", 1e5): deep,
	} {
		if _, err := outlineOf(text, false); err == nil || !strings.Contains(diag.Render(err), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestModulesHoldOnlyTheirOwnDefinitions(t *testing.T) {
	for text, want := range map[string]string{
		"class a::b { class c {} } define a::b::d {}": "",
		"class c {}":             "Unacceptable location",
		"class a::b {} f()":      "This Function Call is unacceptable as a top level construct",
		"node default { f() }\n": "This Node Definition is unacceptable",
	} {
		_, err := ParseInModule(&diag.Source{Text: text}, "a::b")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDoubtfulCodeIsAcceptedWithAWarning(t *testing.T) {
	program, err := Parse(&diag.Source{Text: `f("\d", {a => 1, 'a' => 2})`})
	if err != nil {
		t.Fatal(err)
	}
	if len(program.Warnings) != 1 || program.Warnings[0].Message != `Unrecognized escape sequence '\d'` {
		t.Errorf("warnings: %v", program.Warnings)
	}
	if len(program.Strict) != 1 || program.Strict[0].Message != "The key 'a' is declared more than once" {
		t.Errorf("strict: %v", program.Strict)
	}
	if got := Constant(program.Body.Statements[0].(*Call).Args[1]).String(); got != "{a => 2}" {
		t.Errorf("the constant hash is %s", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.text, e.template)
	}
	f.Fuzz(func(t *testing.T, text string, template bool) {
		_, err := outlineOf(text, template)
		if located, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || located.Pos.File() != "f") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	source := &diag.Source{Text: strings.Repeat(`
# A comment about the class.
class a::b (Optional[String[1]] $path = undef, Hash $options = {}) {
  if $facts['os']['family'] == 'Debian' and $path {
    file { "${path}/a.conf":
      ensure  => file,
      content => epp('a/a.conf.epp', { 'options' => $options }),
      notify  => Service['a'],
    }
  }
}
`, 100)}
	b.SetBytes(int64(len(source.Text)))
	for b.Loop() {
		if _, err := Parse(source); err != nil {
			b.Fatal(err)
		}
	}
}

// Puppet drops this text, so it is not among the examples that are compared with Puppet.
func TestTextBeforeATemplatesLastCommentIsKept(t *testing.T) {
	for source, want := range map[string]string{"<%= 1 %>b<%# last %>": "b", "<%= 1 %>b<%%": "b<%"} {
		template, err := ParseTemplate(&diag.Source{Text: source})
		if err != nil {
			t.Fatal(err)
		}
		last, ok := template.Body.Statements[len(template.Body.Statements)-1].(*RenderText)
		if !ok || last.Text != want {
			t.Errorf("%s ends in %#v, not %q", source, last, want)
		}
	}
}
