package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
)

func seeHelp(cmd *cobra.Command) string { return "See '" + cmd.CommandPath() + " --help'." }

func unknownCommand(group *cobra.Command, name string) error {
	var names []string
	for _, command := range group.Commands() {
		if !command.Hidden {
			names = append(names, command.Name())
		}
	}
	unknown := &diag.Error{Message: fmt.Sprintf("%s has no command %q", group.CommandPath(), name), Hint: seeHelp(group)}
	return unknown.Suggest(name, names)
}

// flagFault words an error in a command's flags, with the likely spelling of an unknown one.
func flagFault(cmd *cobra.Command, err error) error {
	// The flags of a misspelt command are unknown only because it is.
	if cmd.Annotations[isGroup] != "" && cmd.Flags().NArg() > 0 {
		return unknownCommand(cmd, cmd.Flags().Arg(0))
	}
	fault := &diag.Error{Message: err.Error(), Hint: seeHelp(cmd)}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return fault
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
	for _, name := range setting.Names() {
		known = append(known, "--"+name)
	}
	return fault.Suggest("--"+unknown.GetSpecifiedName(), known)
}

// argumentFault replaces cobra's count of arguments with what they should be. Other errors pass.
func argumentFault(cmd *cobra.Command, err error) error {
	args := cmd.Flags().Args()
	if refusal := cmd.ValidateArgs(args); refusal == nil || refusal.Error() != err.Error() {
		return err
	}
	_, wanted, takesAny := strings.Cut(cmd.Use, " ")
	if !takesAny {
		wanted = "no arguments"
	}
	given := "none"
	if len(args) > 0 {
		given = "'" + strings.Join(args, "' '") + "'"
	}
	return &diag.Error{Message: fmt.Sprintf("%s takes %s, and was given %s", cmd.CommandPath(), wanted, given), Hint: seeHelp(cmd)}
}
