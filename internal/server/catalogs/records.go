package catalogs

import (
	"context"
	"errors"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/server/code"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/settings/setting"
)

func (s *Service) stamp(req Request) record.Stamp {
	now := s.Now()
	return record.Stamp{Node: req.Node, Environment: req.Environment, Producer: s.settings.String(setting.Certname), Produced: now, Received: now}
}

// SaveFacts stores the facts of a node that wants no catalog.
func (s *Service) SaveFacts(ctx context.Context, req Request) error {
	facts, err := record.NewFacts(s.stamp(req), req.Facts, compile.RemoteTrust(req.Certificate, s.extensionNames))
	if err == nil {
		err = s.store.SaveFacts(ctx, facts)
	}
	if err != nil {
		return err
	}
	return s.submitFacts(ctx, facts)
}

// submitFacts gives facts to the site's PuppetDB, if it has one.
func (s *Service) submitFacts(ctx context.Context, facts record.Facts) error {
	if s.queries.PuppetDB == nil {
		return nil
	}
	return s.queries.PuppetDB.Submit(ctx, facts.Command())
}

// codeError is a compile's failure, with the version of the code that failed.
type codeError struct {
	error
	version string
}

func (e codeError) Unwrap() error { return e.error }

// withVersion asks for the version anew, since a compile may fail before it does.
func withVersion(ctx context.Context, d *code.Deployment, failure error) error {
	if d.Site.Environment.ConfigVersion == "" {
		return failure
	}
	version, err := d.Site.CodeVersion(ctx)
	if err != nil {
		return failure
	}
	return codeError{failure, version.String()}
}

// noteFailure stores why a node gets no catalog, with its facts, which help to find the fault. It returns the cause.
func (s *Service) noteFailure(ctx context.Context, facts record.Facts, cause error) error {
	var version string
	failure, isOfCode := errors.AsType[codeError](cause)
	if isOfCode {
		version = failure.version
	}
	// A node that is told to come back, or that has gone away, has not failed.
	if ctx.Err() == nil && !errors.Is(cause, ErrBusy) && !errors.Is(cause, code.ErrDeploying) {
		_ = s.store.SaveFailure(ctx, facts, cause.Error(), version) // the cause is the error to report
	}
	return cause
}

func (s *Service) saveCompile(ctx context.Context, req Request, facts record.Facts, result compiled) error {
	exports, err := encodeResources(result.exports)
	if err != nil {
		return s.noteFailure(ctx, facts, err)
	}
	capabilities, err := encodeCapabilities(result.catalog)
	if err != nil {
		return s.noteFailure(ctx, facts, err)
	}
	stored := record.NewCatalog(facts.Stamp, result.catalog, result.encoded, exports)
	stored.JobID, stored.TransactionUUID = rawjson.Clean(req.JobID), rawjson.Clean(req.TransactionUUID)
	if err := s.store.SaveCompile(ctx, facts, stored, capabilities); err != nil || s.queries.PuppetDB == nil {
		return err
	}
	command, err := stored.Command()
	if err == nil {
		err = s.queries.PuppetDB.Submit(ctx, command)
	}
	if err != nil {
		return s.noteFailure(ctx, facts, err)
	}
	return nil
}

// encodeResources returns each resource as a catalog has it.
func encodeResources(resources []*catalog.Resource) ([]string, error) {
	texts := make([]string, len(resources))
	for i, r := range resources {
		text, err := r.Append(nil)
		if err != nil {
			return nil, err
		}
		texts[i] = string(text)
	}
	return texts, nil
}
