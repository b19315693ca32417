package remote

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"bunraku/internal/download"
)

// maxReply bounds a task's Reply, and so a message.
const maxReply = 32 << 20

func connectPolicy() download.Policy { return download.DefaultPolicy() }

// reconnectPolicy waits for about half a minute, as work is at stake.
func reconnectPolicy() download.Policy {
	return download.Policy{Attempts: 8, FirstWait: 250 * time.Millisecond, LongestWait: 15 * time.Second}
}

// call is one task, which may take several connections.
type call struct {
	request request
	say     func(string)
	// begun is set once the present connection has found the task started.
	begun   bool
	outcome *Outcome
}

// Run runs a task, or finds out how it went if the host has been given it
// before. It passes each line of output to say, and reconnects if it must.
//
// After an error it is not known whether the task ran: see Unanswered. When ctx
// ends, the task goes on without us.
func (p *Pool) Run(ctx context.Context, t Target, task Task, say func(line string)) (Outcome, error) {
	c := &call{request: request{Task: task, Bundles: map[string]string{}}, say: say}
	for name, bundle := range task.Bundles {
		c.request.Bundles[name] = bundle.digest
	}
	policy := connectPolicy()
	if task.AdHoc {
		policy.Attempts = 2 // An operator is waiting, and can run it again where it failed.
	}
	for ; ; policy = reconnectPolicy() {
		dropped := false
		err := p.insist(ctx, t, policy, say, func(l link) error {
			c.request.Places, c.begun = l.places(), false
			err := l.converse(ctx, c.talk)
			if dropped = ctx.Err() == nil && c.begun && isNetworkError(err); dropped {
				return nil
			}
			return err
		})
		switch {
		case ctx.Err() != nil:
			return Outcome{}, context.Cause(ctx)
		case c.outcome != nil:
			return *c.outcome, nil
		case !dropped:
			return Outcome{}, err
		}
		say("The connection was lost. The work goes on; reconnecting")
		c.request.Attach = true
	}
}

// insist uses a host's link, again after each fault of the network.
func (p *Pool) insist(ctx context.Context, t Target, policy download.Policy, say func(string), use func(link) error) error {
	err := policy.Do(ctx, func() error {
		l, err := p.link(ctx, t, say)
		if err == nil {
			err = use(l)
		}
		if isNetworkError(err) {
			return download.Transient(err, 0)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", t, err)
	}
	return nil
}

func (c *call) talk(in io.WriteCloser, out io.Reader) error {
	if err := send(in, c.request); err != nil {
		return err
	}
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 2*maxReply)
	for lines.Scan() {
		_, text, ours := bytes.Cut(lines.Bytes(), []byte(messageMark))
		if !ours {
			continue
		}
		var m message
		if err := json.Unmarshal(text, &m); err != nil {
			return fmt.Errorf("its answer is malformed: %w", err)
		}
		switch bundle := c.request.Task.Bundles[m.Need]; {
		case bundle != nil:
			if err := bundle.send(in); err != nil {
				return err
			}
		case m.Begun:
			c.begun = true
		case m.Note != "":
			c.say(m.Note)
		case m.Line != nil:
			c.request.Heard++
			c.say(*m.Line)
		case m.End != nil:
			c.outcome = m.End
			if c.request.Task.AdHoc {
				_, _ = io.WriteString(in, "\n") // If this is lost, the host prunes the task later.
			}
			return nil
		default:
			return errors.New(m.Error)
		}
	}
	return errors.Join(errors.New("it gave no answer"), lines.Err())
}
