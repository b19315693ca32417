package stdlib_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/value/rubyfmt"
)

var (
	seed  = flag.Uint64("seed", 1, "chooses the generated calls")
	calls = flag.Int("calls", 40, "how many calls to generate from each template")
)

// generator fills the holes of a template, such as <path>, with Ruby literals.
type generator struct {
	*rand.Rand
	holes map[string]func() string
}

// pick returns one of the choices between broken bars.
func (g *generator) pick(choices string) string {
	all := strings.Split(choices, "¦")
	return all[g.IntN(len(all))]
}

func (g *generator) run(most int, pieces string) string {
	var text strings.Builder
	for range g.IntN(most + 1) {
		text.WriteString(g.pick(pieces))
	}
	return text.String()
}

// damaged sometimes puts one of the pieces in place of a part of a text.
func (g *generator) damaged(text, pieces string) string {
	if g.IntN(3) > 0 {
		return text
	}
	runes := []rune(text)
	at := g.IntN(len(runes) + 1)
	return string(runes[:at]) + g.pick(pieces) + string(runes[min(at+g.IntN(3), len(runes)):])
}

var hole = regexp.MustCompile(`<[a-z0-9]+>`)

func (g *generator) fill(template string) string {
	return hole.ReplaceAllStringFunc(template, func(name string) string { return g.holes[strings.Trim(name, "<>")]() })
}

const yamlPieces = "a¦y¦no¦null¦~¦0¦1¦9¦0x¦0b¦e¦_¦,¦.¦:¦-¦+¦ ¦'¦\"¦#¦é¦2020-01-02¦2021-02-30¦ 03:04:05¦inf¦?¦=¦<<"

func newGenerator() *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	quoted := func(text func() string) func() string {
		return func() string { return rubyfmt.InspectString(text()) }
	}
	pieces := func(most int, pieces string) func() string {
		return quoted(func() string { return g.run(most, pieces) })
	}
	choice := func(choices string) func() string { return func() string { return g.fill(g.pick(choices)) } }
	g.holes = map[string]func() string{
		"text":   pieces(6, "a¦Z¦0¦ ¦ ¦\t¦\n¦'¦\"¦\\¦$¦%¦%41¦%c3%a9¦+¦*¦~¦/¦&¦=¦<¦é¦\x7f¦#¦[¦`"),
		"base64": pieces(9, "A¦Q¦w¦6¦k¦AA¦/¦+¦-¦_¦=¦==¦\n¦ "),
		"path":   pieces(6, "a¦b.c¦.¦..¦/¦/¦/¦é¦.d"),
		"glob": quoted(func() string {
			return "tree/" + g.run(4, "*¦*¦**/¦*/¦sub¦/¦.rb¦?¦[a-s]¦[!a]¦{sub,a}¦{.rb,.txt}¦.¦linked/¦../")
		}),
		"version": pieces(5, "1¦0¦2¦10¦1.¦0.¦2.¦.0¦.a¦b¦-¦ "),
		"scalar":  pieces(4, yamlPieces+"¦\n"),
		"address": quoted(g.address),
		"uri":     quoted(g.uri),
		"json":    quoted(func() string { return g.damaged(g.json(2), "¦,¦\"¦\\¦/**/¦//¦-¦.¦e¦0¦NaN¦\n¦]¦\\u") }),
		"yaml":    quoted(g.yaml),
		"moment":  quoted(g.moment),
		"format":  pieces(5, "%Y¦%-m¦%e¦%_d¦%^a¦%j¦%U¦%G¦%V¦%I¦%p¦%^P¦%Z¦%z¦%::z¦%s¦%6N¦%L¦%c¦%-y¦%0k¦%r¦ ¦%%¦%q"),
		"small":   func() string { return fmt.Sprint(g.IntN(40) - 2) },
		"seconds": func() string { return fmt.Sprint(g.Int64N(4e9)-1e9) + g.pick("¦¦.5¦.125¦.1") },
		"data":    choice("<scalar>¦<text>¦<small>¦1.5¦nil¦true¦:a¦('s' + <scalar>).to_sym¦[]¦{}¦[<data>, <data>]¦{ <scalar> => <data> }¦{ <small> => <data>, b: <data> }"),
		"set":     choice("Set[]¦Set[1, 2]¦Set[3, 2, 1]¦Set[2, 'a']¦Set[4, 3, 1, 2]¦[2, 1, 1]¦(2..4)"),
		"setop":   choice("|¦&¦-¦^¦==¦<=¦<¦>=¦>¦intersect?¦disjoint?¦merge¦subtract"),
		"ipop":    choice("&¦|¦==¦<=>¦include?¦eql?¦mask¦<"),
		"operand": choice("<address>¦IPAddr.new(<address>)¦<small>¦nil"),
		"bound":   choice("''¦'= '¦'!='¦'> '¦'<'¦'>= '¦'<= '¦'~> '"),
	}
	return g
}

func (g *generator) address() string {
	const octets = "0¦1¦10¦127¦168¦172¦192¦254¦255"
	text := g.pick(octets) + "." + g.pick(octets) + "." + g.pick(octets) + "." + g.pick(octets)
	if g.IntN(2) == 0 {
		groups := make([]string, 8)
		for i := range groups {
			groups[i] = g.pick("0¦0¦0¦0¦1¦ffff¦FE80¦0db8¦fc00")
		}
		from, tail := g.IntN(9), g.pick("¦¦¦¦:"+text+"¦%eth0¦%1")
		text = g.pick(strings.Join(groups, ":")+"¦"+strings.Join(groups[:from], ":")+"::"+strings.Join(groups[from+g.IntN(9-from):], ":")) + tail
	}
	return g.damaged(text+g.pick("¦¦¦/0¦/8¦/24¦/31¦/64¦/129¦/255.255.0.0¦/ffff::"), "¦0¦:¦.¦/¦[¦]¦ ¦256¦x¦%")
}

func (g *generator) uri() string {
	text := g.pick("¦http:¦HTTPS:¦file:¦puppet:¦postgres:") + g.pick("¦//¦//h¦//a.example¦//localhost¦//u@h¦//u:p:q@h¦//[::1]¦//[1::2:3.4.5.6]¦//h:80¦//h:¦//:1") +
		g.pick("¦/¦/a/b¦a¦//a¦/%20") + g.pick("¦¦?¦?a=b&c¦?a b'<`") + g.pick("¦¦#¦#f/?")
	return g.damaged(text, "¦:¦/¦@¦%¦ ¦[¦#¦?¦_¦é¦\n¦|")
}

func (g *generator) json(depth int) string {
	if depth == 0 || g.IntN(3) == 0 {
		return g.pick(`1¦-0¦2.50¦1E+2¦1e999¦18446744073709551616¦true¦null¦"a"¦"\u00e9\/"¦"\ud83d\ude00"¦"é"¦[]¦{}`)
	}
	return fmt.Sprintf(g.pick(`[%s, %s]¦{"a": %s, "b":%s}¦ {"a":%s,"a":%s} `), g.json(depth-1), g.json(depth-1))
}

func (g *generator) yaml() string {
	scalar := func() string { return g.run(3, yamlPieces) }
	forms := "- %s\n- %s¦%s: %s¦[%s, %s]¦{%s: %s}¦a: &x %s\nb: *x\nc: %s\n¦a: |\n  %s\n  %s\n¦--- >-\n %s\n\n %s¦a:\n  %s\n  %s¦a:\t%s\n\t%s"
	return fmt.Sprintf(g.pick(forms), scalar(), scalar())
}

func (g *generator) moment() string {
	text := g.pick("1969¦2024¦2038") + g.pick("-02-29¦-03-31¦-10-27¦-12-01") + g.pick("¦T02:30¦ 23:59:59¦T00:00:00.5¦T24:00:00")
	return g.damaged(text+g.pick("¦Z¦ UTC¦ GMT¦+00:00¦ -0000¦+0100¦-09:30"), "¦0¦9¦ ¦-")
}

const templates = `
	JSON.parse(<json>)
	JSON.load(<json>)
	[(<data>).to_json, JSON.pretty_generate(<data>)]
	JSON.pretty_generate([<data>, <data>], indent: <text>, object_nl: <text>, array_nl: <text>, space: <text>)
	YAML.load(<yaml>)
	YAML.unsafe_load(<yaml>)
	YAML.safe_load(<scalar>, permitted_classes: [Symbol])
	[<data>, <data>].to_yaml
	(<data>).to_yaml
	Base64.decode64(<base64>)
	Base64.strict_decode64(<base64>)
	Base64.urlsafe_decode64(<base64>)
	Shellwords.split(<text>)
	t = <text>; [t.shellescape, CGI.escape(t), CGI.unescape(t), CGI.escapeHTML(t), ERB::Util.u(t), URI::DEFAULT_PARSER.escape(t), URI::DEFAULT_PARSER.unescape(t)]
	[URI.encode_www_form(<text> => <data>, 'b' => [nil, <text>]), URI.decode_www_form_component(<text>)]
	u = URI.parse(<uri>); [u, u.scheme, u.userinfo, u.password, u.host, u.hostname, u.port, u.path, u.opaque, u.query, u.fragment]
	u = URI.parse(<uri>); u.path = <path>; u.query = <text>; u.to_s
	a = IPAddr.new(<address>); [a, a.to_s, a.prefix, a.native, a.reverse, a.to_range, a.private?, a.loopback?, a.link_local?, a.ipv4_compat?]
	a = IPAddr.new(<address>); [~a, a << 3, a >> 3, a.succ.to_s, a.ipv4_mapped]
	IPAddr.new(<address>).send(:'<ipop>', <operand>)
	IPAddr.new(<address>, Socket::AF_INET6)
	a = <set>.to_set; [a.send(:'<setop>', <set>), a]
	a = Gem::Version.new(<version>); [a, a.bump, a.release, a.segments, a <=> Gem::Version.new('1' + <version>), a <=> <version>]
	r = Gem::Requirement.new(<bound> + '1' + <version>); [r.to_s, r.satisfied_by?(Gem::Version.new('1' + <version>))]
	t = Time.at(<seconds>); [t, t.to_f, t.strftime(<format>), t.getutc.strftime(<format>), t.getlocal('-03:30').strftime(<format>), t - Time.at(<seconds>)]
	t = Time.parse(<moment>); [t, t.zone, t.iso8601, t.to_date.strftime(<format>), [t].to_yaml]
	Time.iso8601(<moment>.sub(' ', 'T'))
	Time.local(2024, <small>, <small>, <small>)
	[File.stat("#{ROOT}/lines").mtime - Time.at(<seconds>), (File.mtime("#{ROOT}/tree") + <seconds>).to_f]
	p = <path>; [File.basename(p), File.basename(p, '.*'), File.basename(p, <path>), File.dirname(p), File.extname(p), File.join(p, <path>, <path>)]
	File.expand_path(<path>, <path>)
	p = Pathname.new(<path>); [p.cleanpath, p.root?, p <=> Pathname.new(<path>), p.each_filename.to_a]
	Pathname.new(<path>) + <path>
	Pathname.new(<path>).parent
	Pathname.new(<path>).join(<path>, <path>)
	Pathname.new(<path>).relative_path_from(<path>)
	Dir.glob("#{ROOT}/" + <glob>)
	io = StringIO.new(<text> + "\r\n" + <text>); [io.gets(chomp: true), io.readlines]
`

func TestGeneratedCallsNeverDifferFromRuby(t *testing.T) {
	g := newGenerator()
	all := interptest.Lines(templates)
	var snippets []string
	for _, template := range all {
		for range *calls {
			snippets = append(snippets, g.fill(template))
		}
	}
	reasons := comparison().AgreeOrDecline(t, withRoot(sampleFiles(t), snippets)...)
	for i, template := range all {
		answered := 0
		for _, reason := range reasons[i**calls : (i+1)**calls] {
			if reason == nil {
				answered++
			}
		}
		t.Logf("%3d%% answered: %s", 100*answered / *calls, template)
		if answered == 0 {
			t.Errorf("every call of %s was declined, the last because %v", template, reasons[(i+1)**calls-1])
		}
	}
}
