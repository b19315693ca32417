package bunraku

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/review"
	"bunraku/internal/review/fleet"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// subjectFlags are how check and diff choose what to compile.
type subjectFlags struct {
	nodes, factSets []string
	snapshot        string
	review.Selection
}

func (f *subjectFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.nodes, "nodes", nil, "a file or folder (`path`) of real nodes' facts, each file named for its node (default spec/nodes)")
	flags.StringArrayVar(&f.factSets, "facts", nil, "a file or folder (`path`) of fact sets, to compile every role with (default spec/factsets)")
	addSnapshotFlag(flags, &f.snapshot)
	flags.StringVar(&f.Roles, "roles", "", "a `pattern` for the classes to compile alone (default role::* and roles::*)")
	flags.StringVar(&f.RoleFact, "role-fact", "", "a `fact` to set to each role's name, such as role or trusted.extensions.pp_role")
	flags.StringArrayVar(&f.Only, "only", nil, "compile only the nodes, roles or fact sets that match a `pattern`")
	flags.StringArrayVar(&f.Skip, "skip", nil, "leave out the nodes, roles or fact sets that match a `pattern`")
}

var errNoNode = errors.New("with --server or --snapshot, name the node with --node")

func addSnapshotFlag(flags *pflag.FlagSet, path *string) {
	flags.StringVar(path, "snapshot", "", "take the real nodes from a `file` that 'bunraku snapshot' saved, as --server NAME does from a server")
}

func (a *app) knownFacts(ctx context.Context, f subjectFlags, repo *review.Repo, log diag.Logger) (*review.Facts, error) {
	around, err := a.surroundings(ctx, repo.Site.Settings, f.snapshot, log)
	if err != nil {
		return nil, err
	}
	return repo.ReadFacts(ctx, f.nodes, f.factSets, around, log)
}

// surroundings follows --server, --snapshot and the settings of a classifier. It comes after reviewSettings.
func (a *app) surroundings(ctx context.Context, s *settings.Settings, snapshot string, log diag.Logger) (around review.Surroundings, err error) {
	around = review.Surroundings{Classifier: a.classifier, Environment: s.String(setting.Environment)}
	name, online := a.flags["server"]
	switch {
	case online && snapshot != "":
		return around, errors.New("give --server or --snapshot, not both")
	case online && name == "":
		return around, errors.New("--server is empty")
	case online:
		server, err := operatorClient(s, log)
		if err != nil {
			return around, err
		}
		around.Fleet, err = fleet.Connect(ctx, server)
		return around, err
	case snapshot != "":
		var saved time.Time
		around.Fleet, saved, err = fleet.ReadSnapshot(snapshot)
		if err == nil {
			log.Log(diag.Entry{Level: diag.Info, Message: "Using the fleet as it was at " + saved.Format(time.RFC3339)})
		}
	}
	return around, err
}

// reviewSettings is settings for a command that compiles as a server would, and so takes a server's classifier.
func (a *app) reviewSettings(section string) (*settings.Settings, error) {
	strict := !a.lenient
	a.lenient = true
	if _, chosen := a.flags["node_terminus"]; !chosen && a.flags["external_nodes"] != "" {
		a.flags["node_terminus"] = "exec"
	}
	s, err := a.settings(section)
	if err != nil {
		return nil, err
	}
	onServer, err := s.InSection(settings.Server)
	if err == nil {
		a.classifier, err = compile.ClassifierOf(onServer)
	}
	if err != nil || !strict {
		return s, err
	}
	handled := map[string]string{"storeconfigs": "false"}
	if a.classifier != nil {
		handled["node_terminus"] = "plain"
	}
	return s.Strict(handled)
}

// openRepo opens a control repository or a module. The caller closes it.
func (a *app) openRepo(ctx context.Context, dir string) (*review.Repo, diag.Logger, error) {
	cli.SpendMemory()
	s, err := a.reviewSettings(settings.User)
	if err != nil {
		return nil, nil, err
	}
	repo, err := review.Open(ctx, s, dir)
	return repo, a.logger(s), err
}

// interruptible lets a command that is stopped remove its temporary folders.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// workingFolder is what printed paths are relative to.
func workingFolder() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("cannot find the working folder: %w", err)
	}
	return dir, nil
}
