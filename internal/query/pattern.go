package query

import (
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	// MaxPattern is the most bytes of a regular expression.
	MaxPattern = 64 << 10
	// backtrackingLimit bounds one match of a pattern that looks around or refers back.
	backtrackingLimit = time.Second
)

// Pattern reports whether a regular expression matches anywhere in a text.
type Pattern func(text string) (bool, error)

// fromPostgres rewrites the escapes that PostgreSQL alone has, or reads in its own way.
var fromPostgres = strings.NewReplacer(`\\`, `\\`, `\y`, `\b`, `\Y`, `\B`, `\m`, `\b(?=\w)`, `\M`, `\b(?<=\w)`,
	`\Z`, `\z`, `\b`, `\x08`, `\B`, `\\`, `[[:<:]]`, `\b(?=\w)`, `[[:>:]]`, `\b(?<=\w)`)

// CompilePattern reads one of PostgreSQL's regular expressions, in which a dot matches a line break too.
func CompilePattern(source string) (Pattern, error) {
	if len(source) > MaxPattern {
		return nil, Errorf(0, "a regular expression is over the limit of %d bytes", MaxPattern)
	}
	translated := "(?s)" + fromPostgres.Replace(source)
	linear, err := regexp.Compile(translated)
	if err == nil {
		return func(text string) (bool, error) { return linear.MatchString(text), nil }, nil
	}
	// Go's own engine lacks lookahead and back references.
	backtracking, other := regexp2.Compile(translated, regexp2.RE2)
	if other != nil {
		reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "error parsing regexp: "), ": `")
		return nil, Errorf(0, "%.100q is not a valid regular expression: %s", source, reason)
	}
	backtracking.MatchTimeout = backtrackingLimit
	return func(text string) (bool, error) {
		matched, err := backtracking.MatchString(text)
		if err != nil { // whose text quotes the subject
			return false, Errorf(0, "the regular expression %.100q took over the limit of %v on one value", source, backtrackingLimit)
		}
		return matched, nil
	}, nil
}
