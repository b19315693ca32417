//go:build system

package calltest

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// pools holds Puppet expressions by the letter that stands for them, with ¦ between them.
var pools = map[string]string{
	"b": `true¦false`,
	"i": `0¦1¦2¦3¦5¦10¦-1¦-7¦37`,
	"n": `0¦1¦2¦-3¦1.0¦2.5¦-2.5¦0.4¦1e15¦1000¦-0.0`,
	"s": `''¦'a'¦'b'¦'A'¦'abc'¦'aabb  cc'¦'a b'¦" a\tb \n"¦"a\r\nb\r\r\n"¦'é ß'¦'日本'¦'it\'s'¦'"q" "r s"'¦'a\b\ c'¦'$x!#{y}'¦'<a&b>'¦` +
		`'foo_bar-Baz'¦'12'¦'undef'¦'a,b,,'¦'100%/?[x]'¦"a\\\nb \\"¦'YWJj'¦'YQ'¦'true'¦'a long line of text that goes on for more than the sixty or eighty columns of a line'`,
	"N": `'0'¦'1'¦'10'¦'9'¦'-4'¦'1.5'¦'1.0'¦'0.5'¦'1e3'¦'010'¦'0x1f'¦'1_000'¦' 7 '¦'+3'¦'1.'¦'.5'¦'3x'¦''¦"5\n"¦'-0'¦7¦2.5¦'1.0e+17'`,
	"k": `'a'¦'b'¦0¦1¦-1¦'0'¦1.0¦undef¦true`,
	"d": `''¦'a'¦'a.b'¦'0'¦'0.a'¦'a.0'¦'"a".1'¦'a..b'¦'-1'¦"'b c'"`,
	"r": `/a/¦/(a)(x)?/¦/\s+/¦/^/¦/[b-z]$/¦/(?<n>.)\k<n>/¦/,/¦/./`,
	"P": `'a'¦'^a'¦''¦' '¦'\w+'¦'(a|b)'¦'B'¦','¦'.$'`,
	"R": `''¦'x'¦'[\0]'¦'\1\1'¦'\\\\'`,
	"F": `''¦'G'¦'GI'¦'ME'¦undef`,
	"D": `'12'¦'0'¦'-017'¦'0x1F'¦'1.5e3'¦'1.e+2'¦'abc'¦' a b'¦'a=1'¦'%'¦'.5x'¦'+'¦'0x1.8p1'¦'123456'¦'1e2'¦'09'`,
	"f": `'%d'¦'%i'¦'%2i'¦'%3d'¦'%1d'¦'%x'¦'%3X'¦'%o'¦'%2o'¦'%f'¦'%3f'¦'%s'¦'%2s'¦'%c'¦' %c'¦'%2c'¦'%[a-z]'¦'%[^=]='¦'%2[0-9]'¦'%*d'¦'%*[a-z]'¦'%%'¦'a'¦'%[[:alpha:]]'¦'%D'`,
	"v": `'1'¦'1.0'¦'1.0.0'¦'1.10'¦'1.9'¦'1.01'¦'1.0-rc1'¦'1.0a'¦'1.0A'¦'1:2'¦'12'¦'11'¦'13'¦'1.0-'¦'1~b'¦'a.b'¦'99999999999999999999.1'`,
	"B": `true¦false¦'yes'¦'No'¦'T'¦'0'¦'1'¦''¦'undef'¦'Undef'¦'maybe'¦undef¦1¦"y\n"`,
	"m": `'default'¦'strict'¦'urlsafe'`,
	"p": `'/a/b.c'¦'/a/b/'¦'/'¦'//'¦'//a'¦'a'¦'a//b//c'¦''¦'.'¦'../a'¦'.rc'¦'a.'¦'/a.b/c'¦'a.tar.gz'¦'C:\x'¦'\\\\host\share'¦'..a'¦'.a.b'¦'.c'`,
	"e": `'.c'¦'.*'¦''¦'a'¦'gz'¦'/'`,
	"I": `'10.1.2.3'¦'10.0.0.0/8'¦'10.1.2.3/255.255.0.0'¦'10.1.2.3/255.0.255.0'¦'10.1.2.3/33'¦'10.1.2.3/08'¦'010.1.2.3'¦'1.2.3'¦'::1'¦'::'¦'[::1]'¦'[1.2.3.4]'¦` +
		`'2001:DB8:0:0:1:0:0:1'¦'2001:db8::5/64'¦'::ffff:10.1.2.3'¦'::1:2'¦'1:0:2:3:4:5:6:7'¦'1:2:3:4:5:6:7::'¦'::2:3:4:5:6:1.2.3.4'¦'fe80::1%eth0'¦'*'¦''¦'host'¦5`,
	"g": `'/usr/lib/ruby/vendor_ruby/puppet/functions/a*.rb'¦'/etc/skel/*'¦'/etc/skel/.bashrc'¦'/no/*'¦['/usr/li?', '/usr/lib/ruby/*/puppet*']`,
	"M": `'stdlib'¦'concat'¦'nothing'¦'pick'¦'join'`,
	"E": `'eth0'¦'lo'¦'192.0.2.10'¦'192.0.2.0'¦'127.0.0.1'¦'00:1A:2b:3:4:5'¦'00:1a:2b'`,
	"K": `'ipaddress'¦'network'¦'macaddress'¦'ip'`,
	"J": `'{"a": [1, 2.0, null, "é\n"]}'¦'[]'¦'null'¦'false'¦'"s"'¦'1e2'¦'{a: 1}'¦''¦'[1,]'¦'{"a":1,"a":2}'¦'["\u00e9"]'¦'[1] /* c */'¦'[01]'`,
	"Y": `"a: yes\nb: [1, ~, 010]"¦"- &x [1]\n- *x"¦''¦'---'¦'a: b: c'¦"a: |\n  t\n"¦'plain'¦'a: 2020-01-02'`,
	"H": `'md5'¦'SHA-256'¦'sha-512'¦'des'`,
	"C": `'bcrypt'¦'bcrypt-a'¦'bcrypt-x'¦'bcrypt-y'`,
	"T": `'salt'¦'a./9'¦'abcdefghijklmnopqrstuvwxyz'¦'no salt'`,
	"G": `'a'¦'e'¦'Y'¦'ay'¦'bb'¦'1'¦'05'¦'12'¦'a9'¦'b1'`,
	"U": `''¦' kB'¦'M'¦'GiB'¦'b'¦'K'`,
	"V": `0¦1¦'2'¦'0-1'¦'1..2'¦'0...2'¦'2-1'¦9¦-1`,
	"A": `'os.name'¦'os.release.major'¦'list.1'¦'list.-1'¦'list.x'¦'os.name.x'¦'no.such'¦'"a.b".c'¦'fqdn'`,
	"L": `validate_string¦validate_array¦validate_hash¦validate_integer¦validate_numeric¦validate_absolute_path¦validate_ip_address¦is_string`,
	"O": `'example.com'¦'example.com.'¦'.'¦'a'¦'a.1'¦'-a.com'¦'a..com'¦'a_b.com'¦'me@example.com'¦'a.b+c@d.org'¦'@x.org'¦''¦5`,
	"W": `present¦installed¦latest`,
}

var placeholder = regexp.MustCompile(`\{[a-zA-Z#]\}`)

// callMaker fills in the lines of testdata/calls.txt.
type callMaker struct {
	*rand.Rand
	plain bool
}

func (m callMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m callMaker) several(brackets string, item func() string) string {
	items := make([]string, m.IntN(5))
	for i := range items {
		items[i] = item()
	}
	return brackets[:1] + strings.Join(items, ", ") + brackets[1:]
}

// argument returns an expression: x is anything, a an array, S one of strings, h a hash, c either.
func (m callMaker) argument(letter string, depth int) string {
	switch letter {
	case "x":
		if m.IntN(12) == 0 && !m.plain {
			return m.pick("undef", "undef", "Sensitive('s')", "/r/", "File['/f']", "default", "Binary('YQ==')", "SemVer('1.2.3')")
		}
		return m.argument(m.pick([]string{"s", "s", "k", "k", "n", "b", "a", "S", "h"}[:9-3*min(depth/2, 1)]...), depth)
	case "c":
		return m.argument(m.pick("a", "h"), depth)
	case "a":
		return m.several("[]", func() string { return m.argument("x", depth+1) })
	case "S":
		return m.several("[]", func() string { return m.argument("s", depth+1) })
	case "h":
		var entries []string
		for _, i := range m.Perm(6)[:m.IntN(5)] {
			entries = append(entries, []string{"a", "b", "c", "'b c'", "d", m.pick("1", "e")}[i]+" => "+m.argument("x", depth+1))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	return m.pick(strings.Split(pools[letter], "¦")...)
}

// calls returns code for each line of a section, several times over, and for
// each function also with arguments of any kind. The code gives the result as text.
func (m callMaker) calls(t *testing.T, section, release string, times int) []string {
	file, err := os.ReadFile("testdata/calls.txt")
	must(t, err)
	_, lines, _ := strings.Cut(string(file), "["+section+"]\n")
	lines, _, _ = strings.Cut(lines, "\n\n")
	var calls []string
	for line := range strings.SplitSeq(strings.TrimSpace(lines), "\n") {
		line, m.plain = strings.CutPrefix(line, "! ")
		if line = strings.TrimPrefix(line, release+" "); line[1] == ' ' {
			continue
		}
		line = strings.NewReplacer("=~", "=~", "~", map[string]string{"9": "stdlib::"}[release]).Replace(line)
		shapes := slices.Repeat([]string{line}, times)
		if name, _, _ := strings.Cut(line, "("); !m.plain && strings.Count(line, "(") == 1 && !strings.ContainsAny(name, " .") && line[len(line)-1] == ')' {
			for i := range times / 3 {
				shapes = append(shapes, name+"("+strings.Repeat("{x}, ", (i+1)%4)+")")
			}
		}
		for _, shape := range shapes {
			code := placeholder.ReplaceAllStringFunc(shape, func(p string) string {
				if p == "{#}" {
					return "r" + strconv.Itoa(len(calls))
				}
				return m.argument(p[1:2], 0)
			})
			if code = "String([with() || { " + code + " }], '%p')"; !slices.Contains(calls, code) {
				calls = append(calls, code)
			}
		}
	}
	return calls
}
