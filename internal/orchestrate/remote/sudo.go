package remote

import (
	"context"
	"fmt"
	"io"
	"slices"
)

// sudo says how a command becomes root. The zero value leaves it the user who logged in.
type sudo struct {
	wanted bool
	// password is set only if sudo asks for one, since otherwise the command would read it.
	password string
}

// findSudo learns whether sudo asks for the password, and whether it then takes it.
func (c *connection) findSudo(ctx context.Context, password string) (sudo, error) {
	if password == "" {
		return sudo{wanted: true}, nil
	}
	sayNothing := func(io.WriteCloser, io.Reader) error { return nil }
	err := c.run(ctx, []string{"sudo", "-k", "-n", "--", "sh", "-c", ":"}, sayNothing)
	if err == nil || isNetworkError(err) {
		return sudo{wanted: true}, err
	}
	asking := sudo{wanted: true, password: password}
	// The input ends after the password, so that sudo takes nothing else for a second try.
	if err := c.runAs(ctx, asking, []string{"sh", "-c", ":"}, sayNothing); err != nil {
		return sudo{}, fmt.Errorf("sudo refused: %w", err)
	}
	return asking, nil
}

// runAs is run, through sudo if that is wanted.
func (c *connection) runAs(ctx context.Context, as sudo, args []string, talk conversation) error {
	switch {
	case !as.wanted:
		return c.run(ctx, args, talk)
	case as.password == "":
		return c.run(ctx, slices.Concat([]string{"sudo", "-n", "--"}, args), talk)
	}
	// With -k sudo asks every time, so the first line of the input is always its own.
	return c.run(ctx, slices.Concat([]string{"sudo", "-k", "-S", "-p", "", "--"}, args), func(in io.WriteCloser, out io.Reader) error {
		if _, err := io.WriteString(in, as.password+"\n"); err != nil {
			return err
		}
		return talk(in, out)
	})
}
