package adhoc

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Result is what an action came to on one target.
type Result struct {
	Target string
	// Value has the key _error if the action failed.
	Value *value.Hash
}

// Failed reports whether the action failed.
func (r Result) Failed() bool { return field(r.Value, "_error") != value.Undef }

// Status returns "success" or "failure".
func (r Result) Status() string {
	if r.Failed() {
		return "failure"
	}
	return "success"
}

// Message returns why the action failed, or "".
func (r Result) Message() string {
	described, _ := field(r.Value, "_error").(*value.Hash)
	return field(described, "msg").String()
}

// field returns an entry of a hash, or undef.
func field(h *value.Hash, key string) value.Value {
	v, _ := h.Field(key)
	return v
}

// errorKind is how scripts tell failures apart. The names are Bolt's where it has one.
type errorKind struct{ name, issueCode string }

var (
	kindCommand          = errorKind{"puppetlabs.tasks/command-error", "COMMAND_ERROR"}
	kindTask             = errorKind{"puppetlabs.tasks/task-error", "TASK_ERROR"}
	kindConnect          = errorKind{"puppetlabs.tasks/connect-error", "CONNECT_ERROR"}
	kindFile             = errorKind{"puppetlabs.tasks/task_file_error", "WRITE_ERROR"}
	kindNoImplementation = errorKind{name: "bolt/no-implementation"}
	kindInvalidError     = errorKind{name: "bolt/invalid-task-error"}
	kindUnsupported      = errorKind{name: "bunraku/unsupported"}
	kindInterrupted      = errorKind{name: "bunraku/interrupted"}
)

// failure is an error of one target.
type failure struct {
	kind    errorKind
	message string
}

func (f failure) Error() string { return f.message }

// asFailure gives an error a kind, unless it has one.
func asFailure(err error, kind errorKind) failure {
	known, hasKind := errors.AsType[failure](err)
	if hasKind {
		return known
	}
	return failure{kind, err.Error()}
}

// value returns the value of a result that has nothing but the failure.
func (f failure) value() *value.Hash {
	return value.NewHash(1).SetField("_error", f.withDetails(value.NewHash(0)))
}

func (f failure) withExitCode(code int) *value.Hash {
	return f.withDetails(value.NewHash(1).SetField("exit_code", value.Int(code)))
}

// withDetails returns the failure as the key _error holds it.
func (f failure) withDetails(details *value.Hash) *value.Hash {
	described := value.NewHash(4).SetField("kind", value.String(f.kind.name))
	if f.kind.issueCode != "" {
		described.SetField("issue_code", value.String(f.kind.issueCode))
	}
	return described.SetField("msg", text([]byte(f.message))).SetField("details", details)
}

// text returns output with each byte that is not UTF-8 spelt as in \xFF, so that JSON can hold it.
func text(output []byte) value.String {
	if utf8.Valid(output) {
		return value.String(output)
	}
	var spelt strings.Builder
	for len(output) > 0 {
		c, size := utf8.DecodeRune(output)
		if c == utf8.RuneError && size == 1 {
			fmt.Fprintf(&spelt, `\x%02X`, output[0])
		} else {
			spelt.Write(output[:size])
		}
		output = output[size:]
	}
	return value.String(spelt.String())
}

// shortestHidden spares a result from losing every "a" or "1" to a secret that short.
const shortestHidden = 5

// hideSecrets takes secrets out of a result, since a task that fails often quotes its input.
func hideSecrets(result *value.Hash, secrets []string) *value.Hash {
	hide := &value.Secrets{}
	for _, secret := range secrets {
		if len(secret) >= shortestHidden {
			inJSON := json.AppendString(nil, secret)
			hide.Add(secret, string(inJSON[1:len(inJSON)-1]))
		}
	}
	if hide.Longest() == 0 {
		return result
	}
	hidden := value.NewHash(result.Len())
	// The outer keys and an error's own stay, since they say whether it failed and why.
	for key, v := range result.All() {
		hidden.Set(key, scrubAll(v, hide, key != value.String("_error")))
	}
	return hidden
}

func scrubAll(v value.Value, hide *value.Secrets, inKeys bool) value.Value {
	switch v := v.(type) {
	case value.String, value.Int:
		replaced := hide.Scrub(v.String())
		if replaced != v.String() {
			return value.String(replaced)
		}
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = scrubAll(item, hide, true)
		}
		return items
	case *value.Hash:
		entries := value.NewHash(v.Len())
		for key, item := range v.All() {
			if inKeys {
				key = scrubAll(key, hide, true)
			}
			entries.Set(key, scrubAll(item, hide, true))
		}
		return entries
	}
	return v
}
