package remote

import (
	"encoding/json"
	"fmt"
	"io"
)

// Both sides are the same build or, with Options.Builds, the same protocol.
// We send a request as a line of JSON. The host asks for the bundles that it
// lacks, each of which follows as a line with its size and then its bytes. It then
// sends messages until the task ends. We acknowledge the end of an AdHoc task with a line.
const (
	protocolVersion = 2
	// messageMark comes before each message, and sets it apart from what a login script prints.
	messageMark = "\x1ebunraku "
	// ServeCommand is the hidden command that calls Serve.
	ServeCommand = "remote-task"
)

// places are a host's folders.
type places struct {
	State string
	// Programs holds the builds that were copied, if any were.
	Programs string
	Home     string
}

type request struct {
	Protocol int
	Places   places
	Limits   Limits
	Task     Task
	// Bundles has the digest of each of the task's.
	Bundles map[string]string
	// Attach is set after a lost connection. A task that has died since, perhaps
	// by restarting its host, is then a failure, and is not started again.
	Attach bool
	// Heard is the number of lines of output that we have already.
	Heard int
	// Forget removes all that the task's Plan has left, and runs nothing.
	Forget bool
}

// message has one field set.
type message struct {
	// Need is the name of a bundle to send now.
	Need string `json:",omitempty"`
	// Begun says that the task has been started, now or earlier.
	Begun bool     `json:",omitempty"`
	Note  string   `json:",omitempty"`
	Line  *string  `json:",omitempty"`
	End   *Outcome `json:",omitempty"`
	Error string   `json:",omitempty"`
}

func send(w io.Writer, r request) error {
	r.Protocol, r.Limits = protocolVersion, OwnLimits()
	return json.NewEncoder(w).Encode(r)
}

func tell(w io.Writer, m message) error {
	text, err := json.Marshal(m)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", messageMark, text)
	}
	return err
}
