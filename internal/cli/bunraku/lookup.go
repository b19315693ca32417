package bunraku

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/review"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

type lookupFlags struct {
	subjectOfOne
	merge, knockout, valueType, fallback, format                  string
	sortArrays, mergeHashArrays, explain, explainOptions, compile bool
}

func (a *app) lookupCommand() *cobra.Command {
	var f lookupFlags
	cmd := &cobra.Command{
		Use:   "lookup KEY...",
		Short: "Look a key up in Hiera",
		Long: "Print the value of the first key that has one, as the function lookup would give it.\n" +
			"The exit status is 1 if none has.",
		Example: "  bunraku lookup ntp::servers --explain\n  bunraku lookup users --merge deep --node web01 --facts web01.json",
		RunE:    func(cmd *cobra.Command, keys []string) error { return a.lookup(cmd, f, keys) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.merge, "merge", "", "the merge `strategy`: first, unique, hash or deep")
	flags.StringVar(&f.knockout, "knock-out-prefix", "", "in a deep merge, the `prefix` that removes a value")
	flags.BoolVar(&f.sortArrays, "sort-merged-arrays", false, "in a deep merge, sort arrays")
	flags.BoolVar(&f.mergeHashArrays, "merge-hash-arrays", false, "in a deep merge, merge arrays of hashes by position")
	flags.StringVar(&f.valueType, "type", "", "the data `type` that the value must have")
	flags.StringVar(&f.fallback, "default", "", "the `value` if no key has one")
	flags.BoolVar(&f.explain, "explain", false, "print every place that was searched")
	flags.BoolVar(&f.explainOptions, "explain-options", false, "print how lookup_options were found")
	f.add(flags)
	flags.BoolVarP(&f.compile, "compile", "c", false, "compile first, so that the manifest's variables are set")
	addRenderFlags(flags, &f.format, "", "the `format`: s, json or yaml (default yaml, or s to explain)")
	flags.Bool("trusted", false, "accepted for Puppet's sake, where it has no effect")
	return cmd
}

func (f lookupFlags) query(keys []string, hasDefault bool) (hiera.Query, error) {
	q := hiera.Query{Names: keys}
	switch {
	case f.merge != "deep" && (f.knockout != "" || f.sortArrays || f.mergeHashArrays):
		return q, errors.New("The options --knock-out-prefix, --sort-merged-arrays, and --merge-hash-arrays are only available with '--merge deep'")
	case !slices.Contains([]string{"", "first", "unique", "hash", "deep"}, f.merge):
		return q, errors.New("The --merge option only accepts 'first', 'hash', 'unique', or 'deep'")
	case len(keys) == 0 && (f.explain || !f.explainOptions):
		return q, errors.New("No keys were given to lookup.")
	case len(keys) == 0:
		q.Names = []string{"__global__"}
	}
	if f.merge == "deep" {
		options := value.NewHash(4).SetField("strategy", value.String(f.merge)).
			SetField("sort_merged_arrays", value.Bool(f.sortArrays)).SetField("merge_hash_arrays", value.Bool(f.mergeHashArrays))
		if q.Merge = options; f.knockout != "" {
			options.SetField("knockout_prefix", value.String(f.knockout))
		}
	} else if f.merge != "" {
		q.Merge = value.String(f.merge)
	}
	if hasDefault {
		q.Default = func() (value.Value, error) { return value.String(f.fallback), nil }
	}
	if f.explain || f.explainOptions {
		q.Explain = &hiera.Explanation{OnlyOptions: !f.explain}
	}
	return q, nil
}

func (a *app) lookup(cmd *cobra.Command, f lookupFlags, keys []string) error {
	q, err := f.query(keys, cmd.Flags().Changed("default"))
	if err != nil {
		return err
	}
	a.lenient = !f.compile
	s, err := a.reviewSettings(settings.Server)
	if err != nil {
		return err
	}
	log := a.logger(s)
	around, err := a.surroundings(cmd.Context(), s, f.snapshot, log)
	if err != nil {
		return err
	}
	repo, subject, err := f.open(cmd.Context(), s, around, log)
	if err != nil {
		return err
	}
	defer repo.Close()
	session, err := repo.Site.Session(cmd.Context(), subject.Node, log)
	if err != nil {
		return err
	}
	defer session.Close()
	if f.compile {
		if _, err := repo.Evaluate(session, subject); err != nil {
			return err
		}
	}
	if f.valueType != "" {
		t, err := session.Scope().Type(f.valueType)
		if err != nil {
			return err
		}
		q.Type, _ = datatype.AsType(t)
	}
	v, err := repo.Site.Hiera.Lookup(session.Scope(), q)
	if err := session.Outcome(nil); err != nil {
		return err
	}
	return f.print(cmd, q.Explain, v, err)
}

// open returns the code to look in, and the node. The working folder is the code
// only if nothing else gives the node's facts, since Puppet's lookup never reads it.
func (f lookupFlags) open(ctx context.Context, s *settings.Settings, around review.Surroundings, log diag.Logger) (*review.Repo, review.Subject, error) {
	lacksFacts := f.node != "" && f.node != s.String(setting.Certname) && f.factsFile == "" && around.Fleet == nil
	if f.dir == "" && (!lacksFacts || !review.IsRepo(".")) {
		site, node, err := f.inEnvironment(ctx, s, around, log)
		if err != nil {
			return nil, review.Subject{}, err
		}
		return review.Borrow(site), review.Subject{Node: node}, nil
	}
	repo, err := review.Open(ctx, s, f.dir)
	if err != nil {
		return nil, review.Subject{}, err
	}
	subject, err := f.subject(ctx, repo, around, log)
	if err == nil {
		subject = subject.Complete(ctx)
		err = subject.Err
	}
	if err != nil {
		repo.Close()
	}
	return repo, subject, err
}

// inEnvironment returns the node, and the environment that its server would give it, unless --environment names one.
func (f lookupFlags) inEnvironment(ctx context.Context, s *settings.Settings, around review.Surroundings, log diag.Logger) (site *compile.Site, node compile.Node, err error) {
	var given *value.Hash
	if f.factsFile != "" {
		if given, err = compile.ReadFacts(f.factsFile); err != nil {
			return nil, node, err
		}
	}
	class, err := f.classify(ctx, s, around)
	if err == nil && class.Environment != "" && !s.SetByFlag(setting.Environment) {
		s, err = s.With(map[string]string{"environment": class.Environment})
	}
	if err == nil {
		site, err = compile.NewSite(s, log)
	}
	if err != nil {
		return nil, node, err
	}
	if around.Fleet == nil {
		node, err = f.ownOrGiven(ctx, site, given, log)
		return site, node.Classified(class), err
	}
	if node, err = around.Fleet.Node(f.node); err != nil {
		return nil, node, err
	}
	node.Facts = node.Facts.With(given)
	return site, around.Fleet.Join(node, site.Environment.Name), nil
}

// classify gives only the environment of a fleet's node, which brings the rest with it.
func (f lookupFlags) classify(ctx context.Context, s *settings.Settings, around review.Surroundings) (compile.Classification, error) {
	switch {
	case around.Fleet != nil && f.node == "":
		return compile.Classification{}, errNoNode
	case around.Fleet != nil:
		member, err := around.Fleet.Member(f.node)
		return compile.Classification{Environment: member.Environment}, err
	case around.Classifier != nil:
		return around.Classifier.Ask(ctx, cmp.Or(f.node, s.String(setting.NodeNameValue)))
	}
	return compile.Classification{}, nil
}

// ownOrGiven returns the node to look up for. Another node has only the facts in
// the file: this machine's would give answers that the node never gets.
func (f lookupFlags) ownOrGiven(ctx context.Context, site *compile.Site, given *value.Hash, log diag.Logger) (node compile.Node, err error) {
	if f.node == "" || f.node == site.Settings.String(setting.Certname) {
		if node, err = site.LocalNode(ctx, facts.Options{}, log); err == nil {
			node.Facts = node.Facts.With(given)
		}
		if certname, ok := given.Field("clientcert"); ok {
			node.Trusted = compile.LocalTrust(certname.String())
		}
		return node, err
	}
	if given == nil {
		return node, errNoFacts(f.node)
	}
	subject, err := review.NodeSubject(f.node, f.factsFile, review.Surroundings{})
	return subject.Node, err
}

func (f lookupFlags) print(cmd *cobra.Command, explanation *hiera.Explanation, v value.Value, failure error) error {
	out := cli.Data(cmd)
	_, missing := errors.AsType[*hiera.NotFoundError](failure)
	switch {
	case explanation == nil && missing:
		return cli.Exit(1)
	case explanation == nil && failure != nil:
		return failure
	case explanation == nil:
		return render(out, cmp.Or(f.format, "yaml"), v)
	case missing:
		if f.explain {
			explanation.Note(failure.Error())
		}
		failure = nil
	}
	if f.format == "" || f.format == "s" {
		_, err := fmt.Fprint(cli.Text(cmd), explanation)
		return errors.Join(err, failure)
	}
	return errors.Join(render(out, f.format, explanation.Data()), failure)
}
