package transaction

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/value"
)

var errPrintedDeferred = errors.New("it holds a Deferred that was turned into text before it could be resolved; " +
	"defer the function or template that makes the text too, as in Deferred('sprintf', ['token=%s', $deferred])")

// refusePrintedDeferred keeps the description of a Deferred from standing on the
// machine where its result was meant. Interpolation, templates and any function
// can print one, here or on a Puppet server, so it is found by how it reads.
func (n *node) refusePrintedDeferred() error {
	if n.kind.schema.OnlyLogs {
		return nil
	}
	for _, p := range n.decl.Params {
		if holdsPrintedDeferred(p.Value) {
			return n.parameterError(p, errPrintedDeferred)
		}
	}
	return nil
}

func holdsPrintedDeferred(v value.Value) bool {
	switch v := v.(type) {
	case value.String:
		text := string(v)
		likely := strings.Contains(text, "Deferred") || strings.Contains(text, "!ruby/object") || strings.Contains(text, "@arguments=")
		return likely && printedDeferred().MatchString(text)
	case *value.Sensitive:
		return holdsPrintedDeferred(v.Unwrap())
	case value.Array:
		return slices.ContainsFunc(v, holdsPrintedDeferred)
	case *value.Hash:
		return slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return holdsPrintedDeferred(p.Value) })
	}
	return false
}

var printedDeferred = sync.OnceValue(func() *regexp.Regexp {
	const (
		// The punctuation may be escaped for a shell, or doubled for YAML.
		asString    = `Deferred\\?\(\\?\{[\\']+name[\\']+\s`
		asLiteral   = `\{"__ptype"(: | => )"Deferred", "name"`
		asYAML      = `!ruby/object\n\s+hash: -?\d+\n\s+name: `
		asInspected = `@hash=-?\d+, @name="[^"]*", @arguments=`
	)
	return regexp.MustCompile(asString + "|" + asLiteral + "|" + asYAML + "|" + asInspected)
})
