package release

import "testing"

func digest(t *testing.T, code string) string {
	t.Helper()
	sum, err := CodeDigest(code)
	if err != nil {
		t.Fatalf("%q: %v", code, err)
	}
	return sum
}

func TestCommentsLayoutAndDocumentationDoNotCount(t *testing.T) {
	const plain = "newtype(:a) do\n  newparam(:b, c: 'd') { |v| v + 1 }\nend\n"
	for _, code := range []string{
		"# frozen_string_literal: true\r\n=begin\r\nx\r\n=end\r\n" + plain + "# The end.",
		"newtype :a do newparam :b, :c => \"d\" do |v| (v +\n 1) end end",
		"newtype(:a) do\n  @doc = <<-DOC\n  # #{NAME}\n  DOC\n  newparam(:b, c: 'd') { |v| desc 'x' + 'y'; v + 1 }\nend\n",
		"newtype(:a) do\n  B_DOC = 'x'.freeze\n  self.doc = _('y')\n  newparam(:b, docs: 'x', c: 'd') { |v| v + 1 }\nend\n",
	} {
		if digest(t, code) != digest(t, plain) {
			t.Errorf("%q has another digest", code)
		}
	}
}

func TestAnyOtherChangeCounts(t *testing.T) {
	seen := map[string]string{}
	for _, code := range []string{
		"", "a", "a 1", "a 2", "a 1.0", "a '1'", "a :b", "a b", "a(*b)", "a(&b)", "a { b }", "a { |b| b }", "a { |b,| b }", "a { |*b| b }",
		"a { |b = 1| b }", "a { |b: 1| b }", "a.b", "a&.b", "a; b", "b; a", "a && b", "a || b", "!a", "b if a", "b unless a", "b while a",
		"begin; b; end while a", "a = 1", "a += 1", "a ||= 1", "@a = 1", "$a = 1", "A = 1", "::A = 1", "a, b = 1", "/a/", "/a/i", "/#{a}/",
		"1..2", "1...2", "[1, [2]]", "[[1], 2]", "a(b: 1)", "a({ b: 1 })", "'a # b'", "'a # c'", "<<A\n# b\nA\n", "<<A\n# c\nA\n",
		"def a; end", "def self.a; end", "def a; super; end", "def a; super(); end", "def a; yield; end", "def a; return; end",
		"class A; end", "module A; end", "class A < B; end", "class << a; end", "alias a b", "-> { a }", "case a when 1 then b end",
		"begin; a; rescue; end", "begin; a; rescue B; end", "begin; a; ensure; end", "for a in b do end", "defined?(a)",
		`desc "#{exit}"`, "desc 'a' do b end", "a.desc 'b'", "@doc = a", "@docs = 'a'", "a(docs: b)", "a(docs: b())  + 1",
	} {
		sum := digest(t, code)
		if other, taken := seen[sum]; taken {
			t.Errorf("%q and %q have one digest", code, other)
		}
		seen[sum] = code
	}
}

// The table holds digests of code that the project does not keep, so nothing else here can tell that they are outdated.
func TestTheDigestIsTheOneThatTheTableWasRecordedWith(t *testing.T) {
	const sample = `require File.expand_path('../x', __FILE__)
module A::B
  class C < D
    def e(f = 1, *g, h: 2, &i)
      @j ||= { f => [g, :h], k: "l#{f}\n", h: }
      return unless f =~ %r{^\s+#{h}$}m && !g&.empty?
      case f when 1, 2 then g[0..-1] = (f ? nil : -1.5) else super end
      m, n = g.map { |o, p| o * p }
      m += 1 until m > n
    rescue E => q
      raise(F, <<-TEXT % [q])
        %s
      TEXT
    end
  end
end`
	if got := digest(t, sample); got != "f1582734de6a23f26757f513ea179d59dfaeda2b47e7030bad997242bf29dbd0" {
		t.Errorf("the digest is now %s; record the table anew, as docs/twins.md says", got)
	}
}

func TestVersionsAreOrderedByNumber(t *testing.T) {
	if !Version("9.1.0").Before("10.0.0") || Version("6.1.1").Before("6.1.1") || Version("6.2.0").Before("6.1.1") {
		t.Error("the order is wrong")
	}
}

func TestCommentsAroundTheCodeNeedNoParsing(t *testing.T) {
	plain := TextDigest("a\n# b\nc\n")
	if TextDigest("# A licence.\r\n\r\na\r\n# b\r\nc\r\n\r\n# vim: sw=2") != plain || TextDigest("a\nc\n") == plain {
		t.Error("only the comments above and below all the code may be left out")
	}
}
