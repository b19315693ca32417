package bunraku

import (
	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/orchestrate/adhoc/onhost"
	deployed "bunraku/internal/orchestrate/deploy/onhost"
	"bunraku/internal/orchestrate/remote"
)

// heading is a cli.Job whose commands are not built yet.
type heading struct {
	title    string
	commands []namedCommand
}

type namedCommand struct {
	name  string
	build func() *cobra.Command
}

// jobs returns the commands that a command line needs. To build them all takes a twentieth of a short run.
func (a *app) jobs(args []string) []cli.Job {
	headings := a.headings()
	for _, h := range headings {
		for _, c := range h.commands {
			if len(args) > 0 && args[0] == c.name && c.name != "man" { // man describes the others
				return []cli.Job{{Title: h.title, Commands: []*cobra.Command{c.build()}}}
			}
		}
	}
	jobs := make([]cli.Job, len(headings))
	for i, h := range headings {
		jobs[i].Title = h.title
		for _, c := range h.commands {
			jobs[i].Commands = append(jobs[i].Commands, c.build())
		}
	}
	return jobs
}

func (a *app) headings() []heading {
	return []heading{
		{"Start here", []namedCommand{
			{"doctor", a.doctorCommand},
		}},
		{"Configure this machine", []namedCommand{
			{"apply", a.applyCommand},
			{"agent", a.agentCommand},
			{"plan", a.planCommand},
			{"history", a.historyCommand},
			{"undo", a.undoCommand},
			{"resource", a.resourceCommand},
			{"facts", a.factsCommand},
			{"ssl", a.sslCommand},
			{"filebucket", a.filebucketCommand},
			{"template", a.templateCommand},
		}},
		{"Review and test code, changing nothing", []namedCommand{
			{"check", a.checkCommand},
			{"diff", a.diffCommand},
			{"test", a.testCommand},
			{"explain", a.explainCommand},
			{"lookup", a.lookupCommand},
			{"compile", a.compileCommand},
			{"parser", a.parserCommand},
			{"epp", a.eppCommand},
			{"describe", a.describeCommand},
		}},
		{"Install code and keep its secrets", []namedCommand{
			{"code", a.codeCommand},
			{"module", a.moduleCommand},
			{"eyaml", eyamlCommand},
		}},
		{"Ask about the fleet", []namedCommand{
			{"query", a.queryCommand},
			{"snapshot", a.snapshotCommand},
		}},
		{"Work on many hosts", []namedCommand{
			{"command", a.commandCommand},
			{"script", a.scriptCommand},
			{"task", a.taskCommand},
			{"file", a.fileCommand},
			{"job", a.jobCommand},
			{"app", a.appCommand},
			{"blueprint", a.blueprintCommand},
			{"deploy", a.deployCommand},
		}},
		{"Settings and help", []namedCommand{
			{"config", a.configCommand},
			{"man", a.manCommand},
			// The rest are hidden. The program runs them itself, mostly on other hosts.
			{remote.ServeCommand, a.remoteTaskCommand},
			{deployed.OperationCommand, a.deployOperationCommand},
			{deployed.ContextCommand, a.deployContextCommand},
			{onhost.RunCommand, a.remoteActionCommand},
			{onhost.FacterCommand, a.facterCommand},
		}},
	}
}
