package spec

import (
	"errors"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/lang/fn"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/child"
	"bunraku/internal/transaction"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// request is an example's inputs, in the order of Request in lib/bunraku/spec/inputs.rb.
type request struct {
	// kind is class, define, host, function or type_alias, and subject is the name of the one under test.
	kind, subject string
	site          string
	node          string
	// facts is a hash in JSON, and so is extras, which has the keys parameters, extensions and external.
	facts, extras string
	code          string
	// standIns are the functions that the spec has defined in Ruby.
	standIns value.Array
	exported bool
}

func readRequest(args arguments) request {
	return request{
		kind: args.text(0), subject: args.text(1), site: args.text(2), node: args.text(3), facts: args.text(4),
		extras: args.text(5), code: args.text(6), standIns: value.Flatten(args[7]), exported: value.Truthy(args[8]),
	}
}

// verdict is an answer that Ruby turns into a result, an exception or an example that is not run.
func verdict(kind string, details ...value.Value) value.Array {
	return append(value.Array{value.String(kind)}, details...)
}

// failed tells an error of the code's from one that Puppet might not have met.
func failed(err error) value.Array {
	if failure, ok := errors.AsType[*child.Failure](err); ok && failure.Fault && !failure.Own {
		return verdict("unjudged", value.String(err.Error()))
	}
	return verdict("error", value.String(err.Error()), value.String(strings.TrimPrefix(diag.Explain(err), err.Error())))
}

// compile answers with the number of a new catalog, or with why there is none.
func (w *worker) compile(asked request) (value.Value, error) {
	repo, err := w.sites.open(asked.site)
	if err != nil {
		return nil, err
	}
	node, err := w.node(asked)
	if err != nil {
		return nil, err
	}
	c := &compiled{suite: w.suite, repo: repo}
	node.StandIns = w.standIns(c, asked.standIns)
	if c.session, err = repo.Session(w.ctx, node, w.log); err != nil {
		return nil, err
	}
	if asked.kind == "function" {
		w.makeLive(c)
	} else {
		defer c.session.Close()
	}
	if err := c.evaluate(asked); err != nil {
		return failed(err), nil
	}
	if asked.kind != "function" && asked.kind != "type_alias" {
		w.coverage.add(c, asked)
	}
	w.compiles++
	c.number = w.compiles
	w.catalogs[c.number%keptCatalogs] = c
	return verdict("ok", value.Int(c.number)), nil
}

func (c *compiled) evaluate(asked request) (err error) {
	if c.catalog, err = c.session.Compile(&diag.Source{Text: asked.code}); err != nil {
		return err
	}
	if asked.exported {
		c.catalog.Edges = nil
		if c.catalog.Resources, err = c.session.Exports(); err != nil {
			return err
		}
	}
	c.byRef = make(map[value.Ref]*catalog.Resource, len(c.catalog.Resources))
	for _, r := range c.catalog.Resources {
		c.byRef[r.Ref()] = r
		for i, p := range r.Params {
			if !transaction.HasDeferred(p.Value) {
				continue
			}
			if r.Params[i].Value, err = c.session.Resolve(p.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *worker) node(asked request) (compile.Node, error) {
	if asked.facts != w.factsText {
		parsed, err := json.ParseString(asked.facts)
		if err != nil {
			return compile.Node{}, err
		}
		w.factsText, w.facts = asked.facts, hashOf(parsed)
	}
	extras, err := json.ParseString(asked.extras)
	if err != nil {
		return compile.Node{}, err
	}
	node := compile.Node{Name: asked.node, Facts: facts.Verbatim(w.facts)}
	node.Classification.Parameters = hashAt(extras, "parameters")
	node.Trusted = compile.LocalTrust(asked.node).
		SetField("authenticated", value.String("remote")).
		SetField("extensions", hashAt(extras, "extensions")).
		SetField("external", hashAt(extras, "external"))
	// The node is its own server.
	node.ServerFacts = value.NewHash(3).SetField("serverversion", value.String(w.sites.settings.Release().Version))
	for _, pair := range [][2]string{{"servername", "networking.fqdn"}, {"serverip", "networking.ip"}} {
		if v := node.Facts.Query(pair[1]); v != value.Undef {
			node.ServerFacts.SetField(pair[0], v)
		}
	}
	return node, nil
}

// standIns returns the functions that call back into the example's process. As in
// Puppet, one that is defined with newfunction gives way to any that a file defines.
func (w *worker) standIns(c *compiled, names value.Array) fn.Library {
	table := fn.Table{}
	for _, given := range names {
		name := given.String()
		inModule, err := c.repo.Site.Loader.Function(name, "")
		if inModule != nil || err != nil || c.repo.Site.IsBuiltIn(name) {
			continue
		}
		table[name] = fn.Unchecked(name, func(call *fn.Call) (value.Value, error) {
			scope := c.session.Plugins().ScopeAt(call.Scope, call.Pos)
			result, err := w.process.LegacyFunction(child.Plugin{Kind: "function", Name: name}, scope, call.Args)
			if err != nil {
				return nil, err
			}
			return ruby.ForPuppet(result), nil
		})
	}
	return table
}

func hashOf(v value.Value) *value.Hash {
	hash, _ := v.(*value.Hash)
	return hash
}

// hashAt returns nil, which reads as empty, unless v is a hash that has a hash under the key.
func hashAt(v value.Value, key string) *value.Hash {
	field, _ := hashOf(v).Field(key)
	return hashOf(field)
}
