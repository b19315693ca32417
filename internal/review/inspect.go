package review

import (
	"context"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/apply"
	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/plugins"
	"bunraku/internal/resource"
	"bunraku/internal/ruby/child"
	"bunraku/internal/transaction"
	"bunraku/internal/value"
)

// maxInspections is how many catalogs one Ruby inspects. Both sides keep the
// types and verdicts that they have made, so its memory only grows.
const maxInspections = 100

// Inspect checks the catalog as its node would before the first change, and works out its order.
// It changes nothing, and resolves no Deferred.
func (c *Compiled) Inspect(log diag.Logger) *transaction.Inspection {
	found, unjudged := c.repo.Inspect(c.ctx, c.Session, c.Catalog, log)
	for _, fault := range unjudged {
		r := fault.Resource
		cause := strings.Replace(fault.Err.Error(), " "+r.Pos.LineOnly().String(), "", 1)
		log.Log(diag.Entry{Level: diag.Warning, Pos: diag.At(r.Pos.File(), int(r.Pos.Line)), Message: "Only the node can judge " + r.Ref().Label() + ", and here: " + cause})
	}
	return found
}

// IsWindows reports whether facts are of Windows, whose paths and accounts the types here know nothing of.
func IsWindows(facts resource.Facts) bool {
	return slices.ContainsFunc([]string{"os.family", "kernel", "osfamily"}, func(name string) bool { return resource.FactIs(facts, name, "windows") })
}

// Inspect is Compiled.Inspect for the catalog of any session. Unjudged are the
// refusals that depend on this machine, which are not among the faults.
func (r *Repo) Inspect(ctx context.Context, session *compile.Session, compiled *catalog.Catalog, log diag.Logger) (found *transaction.Inspection, unjudged []transaction.Fault) {
	site, facts := r.Site, session.Facts()
	in := r.inspectors.take(site, facts)
	in.log, in.facts = log, facts
	detach := context.AfterFunc(ctx, in.stop)
	defer func() { r.inspectors.put(in, detach() && in.host.EndRun() == nil) }()

	run := &resource.Run{Context: ctx, Settings: site.Settings, Environment: site.Environment, Facts: in, Log: in}
	inRuby := map[string]*child.Type{}
	newType := func(name string) (resource.Type, error) {
		t, err := in.host.Type(run, name)
		inRuby[name], _ = t.(*child.Type)
		return in.verdicts.remembering(t, run), err
	}
	whole := apply.WithImplied(session, compiled)
	found = transaction.Inspect(whole, transaction.Options{Run: run, NewType: newType}, IsWindows(facts))
	found.Faults = slices.DeleteFunc(found.Faults, func(fault transaction.Fault) bool {
		if fault.Resource == nil {
			return false
		}
		t := inRuby[strings.ToLower(fault.Resource.Type)]
		if t == nil || !t.RefusedForThisMachine(fault.Resource) {
			return false
		}
		unjudged = append(unjudged, fault)
		return true
	})
	return found, unjudged
}

// inspector has the Ruby that checks declarations. Loading types is slow, so it
// serves many nodes. It takes no part in their compiles.
type inspector struct {
	host     *plugins.Host
	stop     context.CancelFunc
	verdicts *verdicts
	// read holds the facts that Ruby has read, which Facter there remembers.
	read map[string]value.Value
	uses int
	// log and facts are those of the present inspection.
	log   diag.Logger
	facts resource.Facts
}

func (in *inspector) Log(entry diag.Entry) {
	in.verdicts.hear(entry)
	in.log.Log(entry)
}

func (in *inspector) Fact(name string) (value.Value, bool) {
	v, found := in.facts.Fact(name)
	in.read[name] = v
	return v, found
}

// suits reports whether all that Ruby remembers is true of a node.
func (in *inspector) suits(facts resource.Facts) bool {
	for name, remembered := range in.read {
		v, _ := facts.Fact(name)
		if !value.Equal(v, remembered) {
			return false
		}
	}
	return true
}

func (in *inspector) close() {
	in.host.Close()
	in.stop()
}

// inspectors holds the idle ones, which are at most as many as have worked at once.
type inspectors struct {
	mutex sync.Mutex
	idle  []*inspector
}

// take returns an idle inspector that suits a node, or else a new one in place of the longest idle.
func (p *inspectors) take(site *compile.Site, facts resource.Facts) *inspector {
	var in *inspector
	p.mutex.Lock()
	if len(p.idle) > 0 {
		i := max(0, slices.IndexFunc(p.idle, func(in *inspector) bool { return in.suits(facts) }))
		in = p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	p.mutex.Unlock()
	if in != nil && in.suits(facts) {
		return in
	} else if in != nil {
		in.close()
	}
	ctx, stop := context.WithCancel(context.Background())
	in = &inspector{stop: stop, read: map[string]value.Value{}, verdicts: &verdicts{byFingerprint: map[string]*verdict{}}}
	in.host = site.NewHost(ctx, in)
	in.host.SetFacts(in)
	return in
}

func (p *inspectors) put(in *inspector, clean bool) {
	in.uses++
	if !clean || in.uses >= maxInspections {
		in.close()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, in)
}

func (p *inspectors) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, in := range p.idle {
		in.close()
	}
	p.idle = nil
}
