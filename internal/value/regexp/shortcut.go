package regexp

import "strings"

// openingText returns plain text that every match of a pattern begins with, or "". The
// pattern must have no alternatives at its top level. Most searches fail, and a subject
// without this text fails without a matcher, which then need not even be built.
func openingText(source string, flags Flags) string {
	if flags&(IgnoreCase|Extended) != 0 {
		return ""
	}
	const special = `\.[]{}()|*+?^$`
	rest := strings.TrimPrefix(strings.TrimPrefix(source, `\A`), "^")
	var text []byte
	for rest != "" {
		switch {
		case len(rest) > 1 && rest[0] == '\\' && strings.IndexByte(special+"/-", rest[1]) >= 0:
			text, rest = append(text, rest[1]), rest[2:]
		case rest[0] <= '~' && strings.IndexByte(special, rest[0]) < 0:
			text, rest = append(text, rest[0]), rest[1:]
		default:
			// A quantifier may follow, and make the last character optional.
			return string(text[:max(0, len(text)-1)])
		}
	}
	return string(text)
}

// closingText is like openingText, for what every match ends with.
func closingText(source string, flags Flags) string {
	if flags&(IgnoreCase|Extended) != 0 || strings.Contains(source, "(?") {
		return ""
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:"
	body := strings.TrimSuffix(strings.TrimSuffix(source, "$"), `\z`)
	before := strings.TrimRight(body, plain)
	// The text may begin within an escape, such as \x41 or \C-a.
	if strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "-") {
		return ""
	}
	return body[len(before):]
}

// mayOpenIn reports whether a subject has the opening text, at a place where the pattern's anchor allows it.
func (re *Regexp) mayOpenIn(subject string) bool {
	if strings.HasPrefix(subject, re.opening) {
		return true
	}
	if re.source[0] == '^' && strings.IndexByte(subject, '\n') < 0 || strings.HasPrefix(re.source, `\A`) {
		return false
	}
	return strings.Contains(subject, re.opening)
}

// longestKept bounds a subject that a pattern keeps in memory.
const longestKept = 256

// surelyMisses reports whether a subject is known to have no match.
func (re *Regexp) surelyMisses(subject string) bool {
	if !re.mayOpenIn(subject) || !strings.Contains(subject, re.closing) {
		return true
	}
	missed := re.lastMiss.Load()
	return missed != nil && *missed == subject
}

// noteMiss remembers a subject that has no match. Sites try one list of patterns on the
// node's name again for each key that they look up.
func (re *Regexp) noteMiss(subject string) {
	if len(subject) <= longestKept {
		re.lastMiss.Store(new(strings.Clone(subject)))
	}
}
