package record

import (
	"regexp"
	"strconv"
	"strings"
)

// CauseKind says what went wrong, or what sort of change was made.
type CauseKind string

// The kinds of cause.
const (
	// FailedCompile is one that this server noted itself. A report tells of another server's as a FailedRun.
	FailedCompile CauseKind = "compile"
	// FailedRun is a run that failed, though no resource did.
	FailedRun      CauseKind = "run"
	FailedResource CauseKind = "resource"
	// A change is Corrective if it undid drift, Pending if noop held it back, and else Intended.
	Intended   CauseKind = "intended"
	Corrective CauseKind = "corrective"
	Pending    CauseKind = "pending"
)

// AnyNode stands in a cause for the name of the node.
const AnyNode = "<node>"

// Cause is a failure or a change, without what tells one node's from another's.
type Cause struct {
	Kind CauseKind
	// Type and Title are empty unless it is a resource's, and Message unless it is a failure.
	Type, Title, Message, File string
	Line                       int64
}

var (
	// place is how Puppet ends a message with where it arose.
	place = regexp.MustCompile(` ?\(file: ([^\n]+?), line: (\d+)(?:, column: \d+)?\)`)
	// serial finds process IDs, dates, lines and the names of temporary files, which differ between two runs that fail alike.
	serial = regexp.MustCompile(`\d{4,}[\w:.-]*|\b0x[0-9a-f]+|\bline: \d+`)
)

// Key returns what two causes must share to be one. The line is left out, since an edit above it moves it.
func (c Cause) Key() []string {
	return []string{string(c.Kind), c.Type, c.Title, c.File, serial.ReplaceAllString(c.Message, "#")}
}

// IsFailure reports whether it is no change.
func (k CauseKind) IsFailure() bool {
	return k == FailedCompile || k == FailedRun || k == FailedResource
}

// withoutNode replaces a node's name wherever it is not part of a longer word.
func withoutNode(text, node string) string {
	var out strings.Builder
	for node != "" {
		before, after, found := strings.Cut(text, node)
		if !found {
			break
		}
		out.WriteString(before)
		if before != "" && isWordByte(before[len(before)-1]) || after != "" && isWordByte(after[0]) {
			out.WriteString(node)
		} else {
			out.WriteString(AnyNode)
		}
		text = after
	}
	return out.String() + text
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// CauseOfError returns the cause of a node's failed compile or run.
func CauseOfError(kind CauseKind, node, message string) Cause {
	c := ReadError(node, ShortError(message))
	c.Kind, c.Message = kind, withoutNode(c.Message, node)
	return c
}

// ReadError takes out of a node's error where it arose, which is the last place that it names, and the words that every failed compile has.
func ReadError(node, message string) (c Cause) {
	message = strings.TrimPrefix(message, "Could not retrieve catalog from remote server: Error 500 on SERVER: Server Error: ")
	message = strings.Replace(message, " on node "+node, "", 1)
	places := place.FindAllStringSubmatchIndex(message, -1)
	if len(places) > 0 {
		at := places[len(places)-1]
		c.File = message[at[2]:at[3]]
		c.Line, _ = strconv.ParseInt(message[at[4]:at[5]], 10, 64) // Too many digits give the largest number.
		message = message[:at[0]] + message[at[1]:]
	}
	message = strings.ReplaceAll(message, "(file: "+c.File+", line: ", "(line: ")
	c.Message = strings.TrimSpace(message)
	return c
}

// Causes returns what failed or changed in a run. Two of them may have one Key.
func (r Report) Causes() []Cause {
	var causes []Cause
	resourceFailed := false
	for _, e := range r.Events {
		c := Cause{Type: e.ResourceType, Title: withoutNode(e.ResourceTitle, r.Node), File: e.File, Line: e.Line}
		switch {
		case e.Status == "failure":
			c.Kind, c.Message = FailedResource, CauseOfError(FailedResource, r.Node, e.Message).Message
			resourceFailed = true
		case e.Status == "noop" && e.Property != "": // The others are refreshes that would have followed, of classes too.
			c.Kind = Pending
		case e.Status == "success" && e.Corrective:
			c.Kind = Corrective
		case e.Status == "success":
			c.Kind = Intended
		default:
			continue
		}
		// One change is one in every environment. A failure is its own environment's, since that is whose code must be mended.
		_, within, found := strings.Cut(c.File, "/environments/"+r.Environment+"/")
		if found && !c.Kind.IsFailure() {
			c.File = within
		}
		causes = append(causes, c)
	}
	onCache := r.CachedCatalog == "on_failure"
	if onCache || r.Status == "failed" && !resourceFailed {
		causes = append(causes, CauseOfError(FailedRun, r.Node, r.Error))
	}
	return causes
}
