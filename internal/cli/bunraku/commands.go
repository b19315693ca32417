package bunraku

import (
	"github.com/spf13/cobra"

	"bunraku/internal/cli"
)

func (a *app) jobs() []cli.Job {
	return []cli.Job{
		{Title: "Start here", Commands: []*cobra.Command{
			a.doctorCommand(),
		}},
		{Title: "Configure this machine", Commands: []*cobra.Command{
			a.applyCommand(),
			a.agentCommand(),
			a.planCommand(),
			a.historyCommand(),
			a.undoCommand(),
			a.resourceCommand(),
			a.factsCommand(),
			a.sslCommand(),
			a.filebucketCommand(),
			a.templateCommand(),
		}},
		{Title: "Review and test code, changing nothing", Commands: []*cobra.Command{
			a.checkCommand(),
			a.diffCommand(),
			a.testCommand(),
			a.explainCommand(),
			a.lookupCommand(),
			a.compileCommand(),
			a.parserCommand(),
			a.eppCommand(),
			a.describeCommand(),
		}},
		{Title: "Install code and keep its secrets", Commands: []*cobra.Command{
			a.codeCommand(),
			a.moduleCommand(),
			eyamlCommand(),
		}},
		{Title: "Ask about the fleet", Commands: []*cobra.Command{
			a.queryCommand(),
			a.snapshotCommand(),
		}},
		{Title: "Work on many hosts", Commands: []*cobra.Command{
			a.commandCommand(),
			a.scriptCommand(),
			a.taskCommand(),
			a.fileCommand(),
			a.jobCommand(),
			a.appCommand(),
			a.blueprintCommand(),
			a.deployCommand(),
		}},
		{Title: "Settings and help", Commands: []*cobra.Command{
			a.configCommand(),
			a.manCommand(),
			// The rest are hidden. The program runs them itself, mostly on other hosts.
			a.remoteTaskCommand(),
			a.deployOperationCommand(),
			a.deployContextCommand(),
			a.remoteActionCommand(),
			a.facterCommand(),
		}},
	}
}
