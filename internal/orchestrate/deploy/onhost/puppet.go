package onhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/syslog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Puppet is one run: of the Agent, or else of Code or a Manifest in the local repository.
type Puppet struct {
	Agent          *Agent
	Code, Manifest string
	Environment    string
	Tags           []string
	// Facts is a JSON object.
	Facts []byte
}

// Agent is an instance as its server knows it.
type Agent struct {
	Server, NodeName string
	// Certname is the blueprint's. Without one, the instance keeps the first
	// that is Proposed for as long as the host has its key.
	Certname, Proposed string
}

func (j *job) runPuppet(ctx context.Context) error {
	// The host's own settings, which stay as they are.
	own, err := settings.Load(settings.Options{Lenient: true, Flags: map[string]string{"vardir": filepath.Dir(j.state)}})
	if err != nil {
		return finalError{err}
	}
	facts, err := json.ParseString(string(j.Puppet.Facts))
	hash, ok := facts.(*value.Hash)
	if !ok {
		return errors.Join(errors.New("the facts are malformed"), err)
	}
	flags := map[string]string{
		"extra_facts": filepath.Join(j.task, "facts.json"), "color": "false", "logdest": logDestinations(),
		"agent_catalog_run_lockfile": own.String(setting.AgentCatalogRunLockfile), "waitforlock": "2", "maxwaitforlock": "1h",
		"tags": strings.Join(j.Puppet.Tags, ","), "environment": j.Puppet.Environment,
	}
	var args []string
	if j.Puppet.Agent != nil {
		args, err = j.agent(own, flags)
	} else {
		hash.SetField("cloudify_local_repo", value.String(j.repo()))
		args, err = j.standalone(own, flags)
	}
	if err != nil {
		return err
	}
	maps.Copy(flags, j.Settings)
	// Arguments are for every user of the host to see.
	delete(flags, "forge_authorization")
	delete(flags, "module_repository")
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if flags[name] != "" {
			args = append(args, "--"+name+"="+flags[name])
		}
	}
	command, err := remote.Self(append(args, "--detailed-exitcodes")...)
	text, jsonErr := json.Append(nil, hash)
	codePath := filepath.Join(j.task, "code.pp")
	if err := errors.Join(err, jsonErr, os.WriteFile(flags["extra_facts"], text, 0o600), os.WriteFile(codePath, []byte(j.Puppet.Code), 0o600)); err != nil {
		return err
	}
	code, err := os.Open(codePath)
	if err != nil {
		return err
	}
	defer code.Close()
	return j.start(ctx, command, code)
}

// logDestinations leaves out syslog on a host that has none, where it would fail the run.
func logDestinations() string {
	w, err := syslog.New(syslog.LOG_DAEMON, "")
	if err != nil {
		return "console"
	}
	w.Close()
	return "console,syslog"
}

// standalone returns the command's first arguments. Without a manifest, it reads the code from its input.
func (j *job) standalone(own *settings.Settings, flags map[string]string) ([]string, error) {
	flags["vardir"], flags["modulepath"] = own.String(setting.VarDir), strings.Join(j.modulePath(), ":")
	if err := os.MkdirAll(j.repo(), 0o755); err != nil {
		return nil, err
	}
	if name := j.Puppet.Environment; name != "" {
		// An empty folder serves for an environment that the host lacks.
		spare := filepath.Join(j.task, "environments")
		flags["environmentpath"] = strings.Join(append(own.List(setting.EnvironmentPath), spare), ":")
		if err := os.MkdirAll(filepath.Join(spare, name), 0o755); err != nil {
			return nil, err
		}
	}
	if j.Puppet.Manifest == "" {
		return []string{"apply"}, nil
	}
	// A root refuses a link that leads out of it.
	root, err := os.OpenRoot(j.repo())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if _, err := root.Stat(j.Puppet.Manifest); err != nil {
		return nil, finalError{fmt.Errorf("cannot use the manifest %q in %s: %w", j.Puppet.Manifest, j.repo(), host.Cause(err))}
	}
	return []string{"apply", filepath.Join(j.repo(), j.Puppet.Manifest)}, nil
}

// agent returns the command's first arguments. A cached catalog is never used:
// it was compiled for another operation's facts.
func (j *job) agent(own *settings.Settings, flags map[string]string) ([]string, error) {
	a, dir := j.Puppet.Agent, j.dir(j.Instance)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "certname")
	chosen, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && a.Certname == "" {
		chosen = []byte(a.Proposed)
		err = host.WriteFile(path, chosen, host.WriteOptions{})
	}
	if err != nil && a.Certname == "" {
		return nil, err
	}
	j.reply.Certname = cmp.Or(a.Certname, string(chosen))
	maps.Copy(flags, map[string]string{
		"confdir": dir + "/conf", "vardir": dir + "/var", "csr_attributes": own.String(setting.CSRAttributes),
		"server": a.Server, "certname": j.reply.Certname, "node_name_value": a.NodeName,
		"waitforcert": "2", "maxwaitforcert": "60",
	})
	return []string{"agent", "--onetime", "--no-usecacheonfailure"}, nil
}
