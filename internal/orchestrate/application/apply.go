package application

import (
	"context"
	"errors"
	"os"
	"strings"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/workflow"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

// maxConnections is the most nodes whose connections a job keeps to its end.
const maxConnections = 200

// applier is the Executor of a job without a server.
type applier struct {
	job       Job
	local     *Local
	ssh       remote.Options
	hosts     *remote.Pool
	compilers *compile.Pool
	modules   *remote.Bundle
	store     *capabilities
	// isLarge gives up each connection after its run, and with it the removal of the host's receipt.
	isLarge bool
}

// packModules leaves out manifests and Hiera data, which hold what is for other nodes.
func packModules(env *settings.Environment) (*remote.Bundle, error) {
	paths := map[string]string{}
	for _, module := range env.Modules() {
		for _, part := range []string{"lib", "facts.d", "files", "functions", "types", "templates", "metadata.json"} {
			if _, err := os.Stat(module.Path(part)); !errors.Is(err, os.ErrNotExist) {
				paths[module.Name+"/"+part] = module.Path(part)
			}
		}
	}
	return remote.Pack(paths)
}

// Execute reads a node's facts, compiles its whole catalog, and has the node apply that.
func (a *applier) Execute(ctx context.Context, start workflow.Start, say func(string)) workflow.Result {
	node := start.Step
	target, err := a.job.host(node)
	if err != nil {
		return remote.Unanswered(err)
	}
	if a.isLarge {
		defer a.hosts.Disconnect(target)
	}
	found, err := a.hosts.Facts(ctx, target, a.modules, say)
	if err != nil {
		return remote.Unanswered(err)
	}
	wire, err := a.compile(ctx, node, found, say)
	if err != nil {
		return workflow.Result{Final: true, Detail: diag.Explain(err)}
	}
	args := a.job.command("apply", "--catalog", "-", "--detailed-exitcodes", "--modulepath", remote.InTask("modules"), "--certname="+strings.ToLower(node))
	if a.ssh.IsLocal(target) {
		args = append(args, "--vardir="+a.local.VarDir)
	}
	outcome, err := a.hosts.Run(ctx, target, remote.Task{
		Plan: a.job.ID, Key: start.Key(), Args: args, Stdin: wire, Bundles: map[string]*remote.Bundle{"modules": a.modules},
	}, say)
	if err != nil {
		return remote.Unanswered(err)
	}
	return a.job.result(outcome)
}

func (a *applier) compile(ctx context.Context, node string, found *value.Hash, say func(string)) ([]byte, error) {
	found.SetField("clientcert", value.String(node)).SetField("clientnoop", value.Bool(a.job.Noop))
	log := diag.LoggerFunc(func(e diag.Entry) {
		if e.Level >= diag.Notice {
			say(strings.TrimPrefix(e.Source+": ", ": ") + e.Message)
		}
	})
	cat, _, err := a.compilers.Compile(ctx, compile.Node{Name: node, Facts: facts.FromHash(found), Trusted: compile.LocalTrust(node), Produced: a.store.find}, log)
	if err != nil {
		return nil, err
	}
	wire, err := cat.Encode()
	if err != nil {
		return nil, err
	}
	return wire, a.store.replace(node, cat.Produced())
}
