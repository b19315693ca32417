package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/review"
	"bunraku/internal/value"
)

// warnings keeps a compile's warnings until its secrets are known.
type warnings struct {
	mutex   sync.Mutex
	entries []diag.Entry
}

func (w *warnings) Log(e diag.Entry) {
	if e.Level >= diag.Warning {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.entries = append(w.entries, e)
	}
}

func (c *checker) checkCatalog(ctx context.Context, subject review.Subject) (Item, error) {
	item, start := Item{Name: subject.Name}, time.Now()
	var compiling, declaring warnings
	err := c.repo.Compile(ctx, subject, false, &compiling, func(compiled *review.Compiled) {
		seen := &witness{subject.Name, subject.Node.Name, scrubberFor(compiled)}
		c.want(maps.Keys(compiled.Record.Keys))
		c.variables.learnFrom(compiled)
		if compiled.Record.Sealed {
			c.report(Configuration, Warning, errors.New("eyaml's private key is not here, so other text stood in for encrypted values"), seen)
		}
		if c.report(Compile, Error, compiled.Err, seen); compiled.Err == nil {
			item.Resources = len(compiled.Catalog.Resources)
			c.checkResources(compiled, &declaring, seen)
		}
		if c.observe != nil {
			c.observe(compiled)
		}
		c.reportWarnings(Compile, compiling.entries, seen)
		c.reportWarnings(Invalid, declaring.entries, seen)
	})
	item.Seconds = seconds(start)
	return item, err
}

// scrubberFor remembers its answers, since a compile gives the same warning many times.
func scrubberFor(compiled *review.Compiled) func(string) string {
	secrets := sync.OnceValue(func() *review.Secrets { return review.NewSecrets().Learn(compiled) })
	scrubbed := map[string]string{"": ""}
	return func(text string) string {
		if _, known := scrubbed[text]; !known {
			scrubbed[text] = secrets().Scrub(text)
		}
		return scrubbed[text]
	}
}

// reportWarnings leaves out those in other people's modules, which the repository cannot mend.
func (c *checker) reportWarnings(rule Rule, entries []diag.Entry, seen *witness) {
	for _, e := range entries {
		if e.Pos.File() != "" && !c.repo.Owns(e.Pos.File()) {
			continue
		}
		if e.Pos.IsZero() && e.Source != "" {
			e.Message = e.Source + ": " + e.Message
		}
		if !e.Pos.IsZero() {
			e.Message = strings.TrimSpace(strings.Replace(e.Message, " "+e.Pos.String(), "", 1))
		}
		c.report(rule, Warning, &diag.Error{Pos: e.Pos, Message: e.Message}, seen)
	}
}

func (c *checker) checkResources(compiled *review.Compiled, log diag.Logger, seen *witness) {
	found := compiled.Inspect(log)
	for _, fault := range found.Faults {
		if fault.Resource != nil {
			fault.Err = placeDeclaration(fault.Err, fault.Resource)
		}
		c.report(Invalid, Error, fault.Err, seen)
	}
	for _, cycle := range found.Cycles {
		c.report(Cycle, Error, c.cycleError(cycle, compiled.Links(found)), seen)
	}
	for _, r := range compiled.Catalog.Resources {
		c.report(MissingSource, Error, c.missingSource(r), seen)
	}
}

// placeDeclaration gives an error its resource's place if it has none. It gives
// no source text, since the transaction withholds a place to keep a secret.
func placeDeclaration(err error, r *catalog.Resource) error {
	return diag.Locate(err, diag.At(r.Pos.File(), int(r.Pos.Line)))
}

// cycleError starts the loop at the same resource on every node, and gives the cause of each link.
func (c *checker) cycleError(cycle []*catalog.Resource, links *review.Links) error {
	first := 0
	for i, r := range cycle {
		if r.Ref().Label() < cycle[first].Ref().Label() {
			first = i
		}
	}
	loop := slices.Concat(cycle[first:], cycle[:first+1])
	var labels, causes []string
	var own, other diag.Pos
	for i, r := range loop {
		if labels = append(labels, r.Ref().Label()); i == 0 {
			continue
		}
		reason, pos := links.Between(loop[i-1], r)
		if !pos.IsZero() {
			reason += " at " + c.repo.Place(pos.LineOnly(), c.result.base).String()
		}
		if causes, other = append(causes, labels[i-1]+" => "+labels[i]+": "+reason), cmp.Or(other, pos); c.repo.Owns(pos.File()) {
			own = cmp.Or(own, pos)
		}
	}
	return &diag.Error{Pos: cmp.Or(own, other).LineOnly(), Message: "Found a dependency cycle: " + strings.Join(labels, " => "), Hint: strings.Join(causes, "\n")}
}

func (c *checker) missingSource(r *catalog.Resource) error {
	sources, all := c.repo.Sources(r)
	if !all || slices.ContainsFunc(sources, func(s review.Source) bool { return s.Exists }) {
		return nil
	}
	p := r.Param("source")
	if value.HasSensitive(p.Value) {
		return diag.Errorf(diag.At(p.Pos.File(), int(p.Pos.Line)), "%s: no module has the source %s", r.Ref().Label(), value.Redacted)
	}
	uris := make([]string, len(sources))
	for i, s := range sources {
		uris[i] = s.URI
	}
	fault := diag.Errorf(p.Pos, "%s: no module has the source %s", r.Ref().Label(), strings.Join(uris, ", "))
	last := sources[len(sources)-1]
	if last.Path == "" {
		fault.Hint = "There is no module '" + last.Module + "'."
		return fault
	}
	entries, _ := os.ReadDir(filepath.Dir(last.Path)) // it serves only the hint
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if strings.Contains(last.URI, "/"+last.Module+"/files/") {
		fault.Hint = "A source leaves out the module's folder 'files'."
	}
	return fault.Suggest(path.Base(last.URI), names)
}
