package jinja

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"strings"
	"unicode"
	"unicode/utf8"

	"bunraku/internal/host"
	"bunraku/internal/overlay/py"
)

func textFilters() table {
	methods := stringMethods()
	return table{
		"lower": methods["lower"], "upper": methods["upper"], "capitalize": methods["capitalize"],
		"center": methods["center"], "trim": methods["strip"], "split": methods["split"],
		"string": onText(func(s string) string { return s }),
		"title": onText(func(s string) string {
			return titleAfter(s, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-({[<", r) })
		}),
		"replace": {"old new count", func(c *call) py.Value {
			return replace(c.str(), py.ToStr(c.need("old")), py.ToStr(c.need("new")), c.number("count", -1))
		}},
		"format": {"* **", func(c *call) py.Value {
			if c.named.Len() > 0 {
				return py.Str(py.Percent(c.str(), c.named))
			}
			return py.Str(py.Percent(c.str(), py.Tuple(c.positional)))
		}},
		"wordcount": {"", func(c *call) py.Value {
			return py.NewInt(len(strings.FieldsFunc(c.str(), func(r rune) bool { return !isWordChar(r) })))
		}},
		"indent":   {"width first blank", indent},
		"truncate": {"length killwords end leeway", truncate},
		"wordwrap": {"width break_long_words wrapstring break_on_hyphens", wordWrap},
		"comment":  {"style * decoration newline beginning end prefix prefix_count postfix postfix_count", comment},
		"quote": {"", func(c *call) py.Value {
			if py.IsNone(c.v) {
				return py.Str("''")
			}
			return py.Str(host.ShellQuoteAsPython(c.str()))
		}},
		"basename":  onText(func(s string) string { return s[strings.LastIndexByte(s, '/')+1:] }),
		"dirname":   onText(dirname),
		"splitext":  {"", splitExtension},
		"path_join": {"", joinPath},
		"b64encode": onText(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"b64decode": onText(func(s string) string {
			raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s), ""))
			py.Check(err)
			return string(raw)
		}),
		"hash": {"hashtype", func(c *call) py.Value { return py.Str(digest(c.text("hashtype", "sha1"), c.str())) }},
		"md5":  onText(func(s string) string { return digest("md5", s) }),
		"sha1": onText(func(s string) string { return digest("sha1", s) }),
	}.alias("checksum=sha1")
}

func digest(algorithm, text string) string {
	create := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]
	if create == nil {
		py.Raise("the hash '%s' is not supported", algorithm)
	}
	h := create()
	h.Write([]byte(text))
	return hex.EncodeToString(h.Sum(nil))
}

func dirname(path string) string {
	head := path[:strings.LastIndexByte(path, '/')+1]
	if trimmed := strings.TrimRight(head, "/"); trimmed != "" {
		return trimmed
	}
	return head
}

func splitExtension(c *call) py.Value {
	path := c.str()
	name := strings.TrimLeft(path[strings.LastIndexByte(path, '/')+1:], ".")
	at := len(path)
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		at -= len(name) - dot
	}
	return py.Tuple{py.Str(path[:at]), py.Str(path[at:])}
}

func joinPath(c *call) py.Value {
	if py.Is[py.Str](c.v) {
		return c.v
	}
	path := ""
	for _, item := range py.Items(c.v) {
		switch part := py.Text(item); {
		case strings.HasPrefix(part, "/"):
			path = part
		case path == "" || strings.HasSuffix(path, "/"):
			path += part
		default:
			path += "/" + part
		}
	}
	return py.Str(path)
}

func indent(c *call) py.Value {
	margin, isText := c.or("width", py.None).(py.Str)
	if !isText {
		margin = py.Str(repeat(" ", c.number("width", 4)))
	}
	lines := splitLines(py.Text(c.v)+"\n", false)
	py.CheckText(len(lines) * len(margin))
	for i, line := range lines {
		if i == 0 && c.flag("first", false) || i > 0 && (line != "" || c.flag("blank", false)) {
			lines[i] = string(margin) + line
		}
	}
	return py.Str(strings.Join(lines, "\n"))
}

func truncate(c *call) py.Value {
	chars, length, end := []rune(py.Text(c.v)), c.number("length", 255), c.text("end", "...")
	room := length - utf8.RuneCountInString(end)
	if room < 0 {
		py.Raise("truncate needs a length that has room for its ending")
	}
	if len(chars) <= length+max(c.number("leeway", 5), 0) {
		return c.v
	}
	kept := string(chars[:room])
	if !c.flag("killwords", false) {
		kept = splitAt(kept, " ", 1, true)[0]
	}
	return py.Str(kept + end)
}

func wordWrap(c *call) py.Value {
	w := wrapper{width: c.number("width", 79), breakLong: c.flag("break_long_words", true), hyphens: c.flag("break_on_hyphens", true)}
	if w.width < 1 {
		py.Raise("wordwrap needs a width of at least 1")
	}
	var lines []string
	for _, line := range splitLines(py.Text(c.v), false) {
		lines = append(lines, w.wrap(line)...)
	}
	return join(py.StrList(lines).Items, c.text("wrapstring", "\n"), py.Text)
}

type wrapper struct {
	width              int
	breakLong, hyphens bool
}

// chunks cuts a line into gaps and words. A hyphen between letters ends a word.
func (w wrapper) chunks(line []rune) (chunks [][]rune) {
	letter := func(i int) bool { return i >= 0 && i < len(line) && unicode.IsLetter(line[i]) }
	start := 0
	for i := 1; i <= len(line); i++ {
		if i == len(line) || unicode.IsSpace(line[i]) != unicode.IsSpace(line[i-1]) ||
			w.hyphens && line[i-1] == '-' && letter(i-2) && letter(i-3) && letter(i) && letter(i+1) {
			chunks, start = append(chunks, line[start:i]), i
		}
	}
	return chunks
}

func (w wrapper) wrap(text string) []string {
	var lines []string
	for chunks := w.chunks([]rune(text)); len(chunks) > 0; {
		if len(lines) > 0 && unicode.IsSpace(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.width {
			line, chunks = append(line, chunks[0]...), chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if room := w.width - len(line); w.breakLong {
				line, chunks[0] = append(line, chunks[0][:room]...), chunks[0][room:]
			} else if len(line) == 0 {
				line, chunks = chunks[0], chunks[1:]
			}
		}
		if trimmed := strings.TrimRightFunc(string(line), unicode.IsSpace); trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	if lines == nil {
		return []string{""}
	}
	return lines
}

func comment(c *call) py.Value {
	style, known := map[string][3]string{
		"plain": {"", "# ", ""}, "erlang": {"", "% ", ""}, "c": {"", "// ", ""},
		"cblock": {"/*", " * ", " */"}, "xml": {"<!--", " - ", "-->"},
	}[c.text("style", "plain")]
	if !known {
		py.Raise("comment knows the styles plain, erlang, c, cblock and xml")
	}
	newline, decoration := c.text("newline", "\n"), c.text("decoration", style[1])
	bare := strings.TrimRightFunc(decoration, unicode.IsSpace)
	var lines []string
	add := func(line string, times int) {
		py.CheckSize(times)
		for range times {
			lines = append(lines, line)
		}
	}
	if beginning := c.text("beginning", style[0]); beginning != "" {
		add(beginning, 1)
	}
	if prefix := c.text("prefix", bare); prefix != "" {
		add(strings.TrimPrefix(prefix, newline), c.number("prefix_count", 1))
	}
	body := splitAt(py.Text(c.v), newline, -1, false)
	for i, line := range body {
		if line == "" && i < len(body)-1 {
			add(bare, 1)
		} else {
			add(decoration+line, 1)
		}
	}
	add(c.text("postfix", bare), c.number("postfix_count", 1))
	if end := c.text("end", style[2]); end != "" {
		add(end, 1)
	}
	return join(py.StrList(lines).Items, newline, py.Text)
}
