package bunraku

import "github.com/spf13/cobra"

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.applyCommand(),
		a.planCommand(),
		a.historyCommand(),
		a.undoCommand(),
		a.agentCommand(),
		a.sslCommand(),
		a.filebucketCommand(),
		a.compileCommand(),
		a.checkCommand(),
		a.testCommand(),
		a.diffCommand(),
		a.explainCommand(),
		a.snapshotCommand(),
		a.queryCommand(),
		a.describeCommand(),
		a.resourceCommand(),
		a.parserCommand(),
		a.eppCommand(),
		a.factsCommand(),
		a.lookupCommand(),
		a.configCommand(),
		a.manCommand(),
		a.templateCommand(),
		a.moduleCommand(),
		a.blueprintCommand(),
		a.deployCommand(),
		a.remoteTaskCommand(),
		a.deployOperationCommand(),
		a.deployContextCommand(),
		a.appCommand(),
		a.jobCommand(),
	}
}
