package stdlib

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

var (
	URIModule             = interp.BuiltinModule("URI")
	genericURI            = interp.BuiltinClass("URI::Generic", interp.ObjectClass, URIModule)
	httpURI               = interp.BuiltinClass("URI::HTTP", genericURI)
	httpsURI              = interp.BuiltinClass("URI::HTTPS", httpURI)
	fileURI               = interp.BuiltinClass("URI::File", genericURI)
	ftpURI                = interp.BuiltinClass("URI::FTP", genericURI)
	uriError              = interp.BuiltinClass("URI::Error", interp.StandardError)
	invalidURIError       = interp.BuiltinClass("URI::InvalidURIError", uriError)
	invalidComponentError = interp.BuiltinClass("URI::InvalidComponentError", uriError)
	badURIError           = interp.BuiltinClass("URI::BadURIError", uriError)
)

// uri is a URI. A part that is absent is Go's nil. Code may change a part in place, as in Ruby.
type uri struct {
	interp.Header
	class                                                       *interp.Class
	scheme, user, password, host, path, opaque, query, fragment *interp.String
	// port is nil or an Integer.
	port object
}

// Class implements interp.Object.
func (u *uri) Class() *interp.Class { return u.class }

// Copy implements interp.Copier.
func (u *uri) Copy() object {
	copied := *u
	copied.Header = interp.Header{}
	return &copied
}

func uriLibrary() interp.Library {
	part := func(get func(u *uri) *interp.String) interp.Native {
		return getter(func(u *uri) object {
			if get(u) == nil {
				return interp.Nil
			}
			return get(u)
		})
	}
	return interp.Library{Features: []string{"uri"}, Definitions: definitions{
		{Class: URIModule, ClassMethods: methods{"parse": parseURI}},
		{Class: interp.KernelModule, Functions: methods{"URI": func(c *call) (object, error) {
			if interp.IsA(c.Arg(0), genericURI) {
				return c.Arg(0), nil
			}
			return parseURI(c)
		}}},
		{Class: genericURI, ClassMethods: methods{"build": buildURI}, Methods: aliased(methods{
			"scheme":             part(func(u *uri) *interp.String { return u.scheme }),
			"user":               part(func(u *uri) *interp.String { return u.user }),
			"password":           part(func(u *uri) *interp.String { return u.password }),
			"userinfo":           part((*uri).userinfo),
			"host":               part(func(u *uri) *interp.String { return u.host }),
			"hostname":           part((*uri).hostname),
			"path":               part(func(u *uri) *interp.String { return u.path }),
			"opaque":             part(func(u *uri) *interp.String { return u.opaque }),
			"query":              part(func(u *uri) *interp.String { return u.query }),
			"fragment":           part(func(u *uri) *interp.String { return u.fragment }),
			"port":               getter(func(u *uri) object { return u.port }),
			"default_port":       getter((*uri).defaultPort),
			"to_s":               textGetter((*uri).String),
			"inspect":            textGetter(func(u *uri) string { return "#<" + u.class.Name() + " " + u.String() + ">" }),
			"absolute? absolute": predicate(func(u *uri) bool { return u.scheme != nil }),
			"relative?":          predicate(func(u *uri) bool { return u.scheme == nil }),
			"host= hostname= port= path= query= fragment=": method(func(c *call, u *uri) (object, error) {
				c.Modify(u)
				u.set(strings.TrimSuffix(c.Name, "="), c.Arg(0))
				return c.Arg(0), nil
			}),
		})},
		{Class: httpURI, Methods: methods{"request_uri": getter((*uri).requestURI)}},
	}}.WithClasses(httpsURI, fileURI, ftpURI, uriError, invalidURIError, invalidComponentError, badURIError)
}

// The pieces of RFC 3986's grammar.
const (
	uriScheme   = `[A-Za-z][-+.0-9A-Za-z]*`
	uriUserinfo = `(?:%[[:xdigit:]]{2}|[-\w.~!$&'()*+,;=:])*`
	uriHost     = `\[[^\]]*\]|(?:%[[:xdigit:]]{2}|[-\w.~!$&'()*+,;=])+`
	uriPath     = `(?:%[[:xdigit:]]{2}|[-\w.~!$&'()*+,;=:@/])*`
	uriFragment = `(?:%[[:xdigit:]]{2}|[-\w.~!$&'()*+,;=:@/?])*`
)

// uriParts splits any text, and the parts are then checked one by one.
var uriParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:(` + uriScheme + `):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)
})

var uriAuthority = wholePattern(`(?:(` + uriUserinfo + `)@)?(` + uriHost + `)?(?::(\d*))?`)

var (
	validScheme   = wholePattern(uriScheme)
	validHost     = wholePattern(uriHost)
	validPath     = wholePattern(uriPath)
	validFragment = wholePattern(uriFragment)
)

func wholePattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + source + `)$`) })
}

// groupsOf returns a match's groups, with Go's nil for those that took no part, or nothing if there is no match.
func groupsOf(pattern *regexp.Regexp, text string) []*interp.String {
	var groups []*interp.String
	for span := range slices.Chunk(pattern.FindStringSubmatchIndex(text), 2) {
		var group *interp.String
		if span[0] >= 0 {
			group = interp.NewString(text[span[0]:span[1]])
		}
		groups = append(groups, group)
	}
	return groups
}

func parseURI(c *call) (object, error) {
	text := validText(c, 0)
	if !rubyfmt.IsASCII(text) {
		return nil, c.RaiseUnworded(invalidURIError)
	}
	parts := groupsOf(uriParts(), text)
	u := &uri{class: genericURI, port: interp.Nil, scheme: parts[1], path: parts[3], fragment: parts[5]}
	authority, query := parts[2], parts[4]
	if u.scheme == nil && authority != nil && strings.Contains(authority.Text(), "[") {
		interp.Decline("a URI with a host in brackets and no scheme")
	}
	firstSegment, _, _ := strings.Cut(u.path.Text(), "/")
	valid := validPath().MatchString(u.path.Text()) && (u.fragment == nil || validFragment().MatchString(u.fragment.Text())) &&
		(u.scheme != nil || !strings.Contains(firstSegment, ":")) && (authority == nil || u.setAuthority(authority.Text()))
	if !valid {
		return nil, c.Raise(invalidURIError, "bad URI(is not URI?): "+c.Inspect(c.Arg(0)))
	}
	if u.scheme != nil && firstSegment != "" {
		u.opaque, u.path = interp.NewString(joinPresent(u.path, "?", query)), nil
	} else if query != nil {
		u.setQuery(query.Text())
	}
	u.chooseClass()
	return u, nil
}

func (u *uri) setAuthority(authority string) bool {
	parts := groupsOf(uriAuthority(), authority)
	if parts == nil {
		return false
	}
	userinfo, port := parts[1], parts[3]
	if userinfo != nil {
		if userinfo.Text() == "" {
			interp.Decline("a URI with an empty user")
		}
		user, password, hasPassword := strings.Cut(userinfo.Text(), ":")
		u.user = interp.NewString(user)
		if hasPassword {
			u.password = interp.NewString(password)
		}
	}
	u.host = parts[2]
	if u.host != nil {
		checkLiteral(u.host.Text())
	}
	if port != nil && port.Text() != "" {
		number, err := strconv.Atoi(port.Text())
		interp.Exactly(err)
		u.port = interp.Int(number)
	}
	return true
}

// checkLiteral declines a host in brackets unless it is a usual IPv6 address. Ruby's grammar has faults beyond those.
func checkLiteral(host string) {
	if !strings.HasPrefix(host, "[") {
		return
	}
	literal, err := netip.ParseAddr(host[1 : len(host)-1])
	if err != nil || !literal.Is6() || literal.Zone() != "" || strings.HasPrefix(host, "[::") && strings.Count(host, ":") > 4 {
		interp.Decline("a URI with an unusual host in brackets")
	}
}

func (u *uri) chooseClass() {
	if u.scheme == nil {
		return
	}
	u.scheme = interp.NewString(strings.ToLower(u.scheme.Text()))
	switch u.scheme.Text() {
	case "http":
		u.class = httpURI
	case "https":
		u.class = httpsURI
	case "file":
		if u.user != nil || !interp.IsNil(u.port) || u.opaque != nil {
			interp.Decline("an unusual URI of a file")
		}
		u.class = fileURI
		if u.host == nil || u.host.Text() == "localhost" {
			u.host = interp.NewString("")
		}
	case "ftp", "ldap", "ldaps", "mailto", "ws", "wss":
		interp.Decline("a URI of a scheme with rules of its own")
	}
	if interp.IsNil(u.port) {
		u.port = u.defaultPort()
	}
}

func (u *uri) setQuery(query string) {
	if strings.ContainsAny(query, "\t\r\n") || !rubyfmt.IsASCII(query) {
		interp.Decline("a URI with unusual characters in its query")
	}
	_, wellFormed := percentDecode(query)
	if !wellFormed {
		interp.Decline("a URI with a malformed escape in its query")
	}
	u.query = interp.NewString(percentEncode(query, "!$%&()*+,-./:;=?@[\\]^_{|}~"))
}

// set changes one part, and declines where Ruby might refuse it.
func (u *uri) set(name string, v object) {
	text, isString := v.(*interp.String)
	_, isInt := v.(interp.Int)
	switch {
	case u.opaque != nil || u.class == fileURI:
		interp.Decline("a change to a URI of this kind")
	case name == "port" && (isInt || interp.IsNil(v)):
		u.port = v
	case name == "query" && interp.IsNil(v):
		u.query = nil
	case name == "fragment" && interp.IsNil(v):
		u.fragment = nil
	case !isString:
		interp.Decline("this part of a URI")
	case name == "query":
		u.setQuery(text.Text())
	case name == "hostname" && strings.Contains(text.Text(), ":") && !strings.HasPrefix(text.Text(), "["):
		u.set("host", interp.NewString("["+text.Text()+"]"))
	case strings.HasPrefix(name, "host") && isPlainHost(text.Text()):
		checkLiteral(text.Text())
		u.host = text
	case name == "path" && validPath().MatchString(text.Text()) && strings.IndexByte(text.Text()+"/", '/') == 0:
		u.path = text
	case name == "fragment" && validFragment().MatchString(text.Text()):
		u.fragment = interp.NewString(text.Text())
	case name == "scheme" && validScheme().MatchString(text.Text()):
		u.scheme = interp.NewString(strings.ToLower(text.Text()))
	default:
		interp.Decline("this part of a URI")
	}
}

// isPlainHost reports whether the parsers of both RFC 2396 and RFC 3986 take a host.
func isPlainHost(host string) bool {
	return validHost().MatchString(host) && (host[0] == '[' && !strings.Contains(host, ".") || consistsOf(host, letters+digits+"-."))
}

func buildURI(c *call) (object, error) {
	class := interp.SelfAs[*interp.Class](c)
	u := &uri{class: class, port: interp.Nil, path: interp.NewString("")}
	names := []string{"host", "port", "path", "query", "fragment"}
	switch class {
	case genericURI:
		names = append(names, "scheme")
	case httpURI, httpsURI:
		u.scheme = interp.NewString(strings.ToLower(strings.TrimPrefix(class.Name(), "URI::")))
	default:
		c.Unknown()
	}
	c.Arg(0)
	parts := c.OptionsAt(0)
	for _, name := range names {
		part, _ := parts.Get(name)
		if !interp.IsNil(part) {
			u.set(strings.Replace(name, "host", "hostname", 1), part)
		}
	}
	if interp.IsNil(u.port) {
		u.port = u.defaultPort()
	}
	return u, nil
}

func (u *uri) defaultPort() object {
	switch u.class {
	case httpURI:
		return interp.Int(80)
	case httpsURI:
		return interp.Int(443)
	}
	return interp.Nil
}

func (u *uri) userinfo() *interp.String {
	if u.password == nil {
		return u.user
	}
	return interp.NewString(joinPresent(u.user, ":", u.password))
}

func (u *uri) hostname() *interp.String {
	if u.host == nil || !strings.HasPrefix(u.host.Text(), "[") {
		return u.host
	}
	return interp.NewString(strings.Trim(u.host.Text(), "[]"))
}

func (u *uri) requestURI() object {
	if u.path == nil {
		return interp.Nil
	}
	return interp.NewString("/" + strings.TrimPrefix(joinPresent(u.path, "?", u.query), "/"))
}

// joinPresent returns the first text, and the second after a separator if it is there.
func joinPresent(first *interp.String, separator string, second *interp.String) string {
	if second == nil {
		return first.Text()
	}
	return first.Text() + separator + second.Text()
}

func (u *uri) String() string {
	text := ""
	if u.scheme != nil {
		text = u.scheme.Text() + ":"
	}
	if u.opaque != nil {
		return text + joinPresent(u.opaque, "#", u.fragment)
	}
	if u.host != nil || text == "file:" || text == "postgres:" {
		text += "//"
	}
	if u.user != nil {
		text += u.userinfo().Text() + "@"
	}
	if u.host != nil {
		text += u.host.Text()
	}
	port, hasPort := u.port.(interp.Int)
	if hasPort && u.port != u.defaultPort() {
		text += ":" + strconv.Itoa(int(port))
	}
	return joinPresent(interp.NewString(text+joinPresent(u.path, "?", u.query)), "#", u.fragment)
}
