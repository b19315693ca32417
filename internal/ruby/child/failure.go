package child

import (
	"errors"
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/ruby"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// Failure is an exception that a plugin did not rescue, or the end of Ruby.
type Failure struct {
	Message string
	// File and Line are the innermost place in a plugin or template, if known.
	File string
	Line int
	// Fault says that the plugin exited, hung, crashed or used an API that we
	// lack, as against raising an error of its own.
	Fault bool
	// Own says that the plugin would fail in this way under Puppet too, and that Facter would go on.
	Own   bool
	Trace []string
}

func (f *Failure) Error() string { return f.Message }

// Report words the failure. An error of the plugin's own keeps the message
// that it has in Puppet, which reports carry, and its place goes in the hint.
func (f *Failure) Report(trace bool) error {
	report := &diag.Error{Message: f.Message, Cause: f}
	switch {
	case f.File == "":
	case f.Fault:
		report.Message += fmt.Sprintf(" (plugin: %s, line: %d)", f.File, f.Line)
	default:
		report.Hint = fmt.Sprintf("Raised at %s:%d", f.File, f.Line)
	}
	if trace {
		report.Hint = strings.Join(f.Trace, "\n  ")
	}
	return report
}

// raise returns the message that raises err in Ruby.
func (r *Runtime) raise(err error) value.Value {
	kind := "error"
	if jump, ok := errors.AsType[*ruby.Jump](err); ok {
		if err, kind = jump.Err, "jump"; jump.Break {
			kind = "break"
		}
	}
	r.raised = append(r.raised, err)
	return value.Array{value.String("error"), value.String(err.Error()), value.Int(len(r.raised) - 1), value.String(kind)}
}

// failure returns the error that Ruby describes. One that came from this side
// is itself again, with its position.
func (r *Runtime) failure(described value.Value) error {
	if token, ok := field(described, "token").(value.Int); ok && int(token) < len(r.raised) {
		return r.raised[token]
	}
	line, _ := field(described, "line").(value.Int)
	failure := &Failure{
		Message: field(described, "message").String(), File: field(described, "file").String(), Line: int(line),
		Fault: value.Truthy(field(described, "fault")), Own: value.Truthy(field(described, "own")),
		Trace: asList(field(described, "trace")).texts(),
	}
	return failure.Report(r.config.Settings.Bool(setting.Trace))
}
