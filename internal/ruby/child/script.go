package child

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"bunraku/internal/host"
	"bunraku/internal/value"
)

// RunScript runs a Ruby script, such as a task, to its end, and answers its require of Puppet or Facter
// with our own API. The command's Args are a ruby, any options, and last the script,
// whose streams and exit status are its own. Dir is a folder for a file of ours.
func (r *Runtime) RunScript(command host.Command, dir string) (host.Result, error) {
	preload := filepath.Join(dir, "bunraku-boot.rb")
	if err := os.WriteFile(preload, []byte(bootstrap), 0o600); err != nil {
		return host.Result{}, err
	}
	theirRequests, requests, requestsErr := os.Pipe()
	replies, theirReplies, repliesErr := os.Pipe()
	pipes := []*os.File{theirRequests, theirReplies, requests, replies}
	if err := errors.Join(requestsErr, repliesErr); err != nil {
		closeAll(pipes)
		return host.Result{}, err
	}
	last := len(command.Args) - 1
	command.Args = slices.Concat(command.Args[:last], []string{"--disable=gems", "-EUTF-8", "-r", preload}, command.Args[last:])
	command.Extra = pipes[:2]

	var result host.Result
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		result, err = host.Run(r.config.Context, command)
		closeAll(pipes)
	}()
	r.attendScript(&child{requests: requests, replies: replies, reader: bufio.NewReader(replies)})
	<-ended
	return result, err
}

// attendScript returns when the pipes are closed.
func (r *Runtime) attendScript(c *child) {
	// A script that has ended already has its exit status to show for it.
	_, _ = c.requests.Write(librarySource())
	// Our side has only to load the API, after which Ruby goes on to the script.
	_ = r.send(c, r.greeting().SetField("program", value.String("puppet")))
	for {
		decoded, err := r.decode(c.reader)
		if err != nil {
			return
		}
		r.attendTo(c, asList(decoded))
	}
}
