// Package capability holds the built-in capability types, which wait until a service answers.
//
//	capability.go  the waiting, and the attributes that govern it
//	http.go        http
//	database.go    database
package capability

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// maxSeconds keeps a timeout within what a Duration holds.
const maxSeconds = 365 * 24 * 60 * 60

func schema(name, doc string, own ...resource.Attribute) *resource.Schema {
	all := slices.Concat([]resource.Attribute{
		{Name: "name", Role: resource.Namevar, Type: "String", Doc: "The name by which components export and consume it."},
		{Name: "ensure", Role: resource.Property, Values: []string{"present"}, Default: value.String("present"),
			Doc: "Fails if the service does not answer in time. On the node that exports it, it passes at once."},
	}, own, []resource.Attribute{
		{Name: "timeout", Type: "Numeric", Default: value.Int(60), Doc: "How many seconds to wait for the service."},
		{Name: "ping_interval", Type: "Numeric", Default: value.Int(1), Doc: "How many seconds to leave between attempts."},
	})
	for i := range all {
		all[i].RedactedByType = true
	}
	return &resource.Schema{Name: name, Doc: doc, Attributes: all, Capability: true, Yields: true}
}

// attempt asks a service once.
type attempt func(context.Context) error

// kind is either type within one run.
type kind struct {
	run    *resource.Run
	schema *resource.Schema
	// read returns the service's address, and how to ask it.
	read func(*resource.Declaration) (string, attempt)
}

func (k *kind) Schema() *resource.Schema { return k.schema }

func (k *kind) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := k.schema.Read(decl)
	if decl.IsProduced() {
		return resource.Stateless(d.String("name")), d.Err()
	}
	s := &service{Stateless: resource.Stateless(d.String("name")), ctx: ctx, stop: k.run.Context}
	s.timeout, s.interval = seconds(d, "timeout"), seconds(d, "ping_interval")
	s.address, s.ask = k.read(d)
	s.secret = slices.ContainsFunc([]string{"host", "ip", "port", "base_path"}, d.Sensitive)
	return s, d.Err()
}

func seconds(d *resource.Declaration, name string) time.Duration {
	n, _ := d.Float(name)
	if !(n > 0 && n <= maxSeconds) {
		d.Fail(name, "expected more than 0 seconds, and at most a year")
	}
	return time.Duration(n * float64(time.Second))
}

func port(d *resource.Declaration) string {
	n, _ := d.Int("port")
	if n < 1 || n > 65535 {
		d.Fail("port", "expected a port from 1 to 65535")
	}
	return strconv.FormatInt(n, 10)
}

// service is a capability on a node that consumes it.
type service struct {
	resource.Stateless
	ctx               resource.Context
	stop              context.Context
	address           string
	ask               attempt
	timeout, interval time.Duration
	// secret says that the address, which errors repeat, is Sensitive.
	secret bool
}

func (s *service) Read() (resource.State, error) { return s, nil }

func (s *service) Managed() []string { return []string{"ensure"} }

func (s *service) Current(string) (value.Value, error) { return value.String("present"), nil }

// Compare waits. A noop run asks only once, since the producer has then started nothing.
func (s *service) Compare(string) (*resource.Change, error) {
	ctx, cancel := context.WithTimeout(s.stop, s.timeout)
	defer cancel()
	cause := s.ask(ctx)
	if cause == nil {
		return nil, nil
	}
	if s.ctx.Noop() {
		return &resource.Change{From: resource.Absent, To: value.String("present")}, nil
	}
	address := s.address
	if s.secret {
		address = value.Redacted
	}
	s.ctx.Log(diag.Notice, "", fmt.Sprintf("Waiting up to %s for %s", s.timeout, address))
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(s.interval):
			if err := s.ask(ctx); err == nil {
				return nil, nil
			} else if ctx.Err() == nil {
				cause = err
			}
		}
	}
	switch {
	case s.stop.Err() != nil:
		return nil, context.Cause(s.stop)
	case s.secret:
		return nil, fmt.Errorf("%s did not answer within %s", address, s.timeout)
	}
	return nil, fmt.Errorf("%s did not answer within %s: %w", address, s.timeout, cause)
}
