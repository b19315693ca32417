package bunraku

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/pki/secrets"
)

func eyamlEditCommand() *cobra.Command {
	var edit secrets.Edit
	cmd := &cobra.Command{
		Use:   "edit FILE",
		Short: "Edit a file with its secrets decrypted",
		Long: "Opens $EDITOR on a private copy, in which each secret is DEC(N)::PKCS7[...]!, and encrypts those that are new or changed.\n" +
			"The others keep their bytes, and the copy is wiped.",
		Example: "  bunraku eyaml edit data/secrets.eyaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// No signal may end this process while the plain text exists. The keyboard's are for the editor.
			keyboard := make(chan os.Signal, 1)
			signal.Notify(keyboard, os.Interrupt, syscall.SIGQUIT, syscall.SIGPIPE)
			defer signal.Stop(keyboard)
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			edit.Path, edit.Log, edit.Editor = args[0], eyamlLog(cmd), runEditor
			edit.Retry = func(fault error) bool { return askToRetry(ctx, cmd, fault) }
			changed, err := secrets.NewKeys(eyamlOptions(cmd)).Edit(ctx, edit)
			if err == nil && !changed {
				edit.Log.Log(diag.Entry{Level: diag.Notice, Message: "No changes"})
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&edit.NoDecrypt, "no-decrypt", "d", false, "only add secrets, which needs no private key")
	cmd.Flags().BoolVar(&edit.NoPreamble, "no-preamble", false, "leave out the instructions at the top")
	return cmd
}

// runEditor does not use host.Run, which would take the terminal from the editor.
func runEditor(ctx context.Context, path string) error {
	editor := cmp.Or(os.Getenv("EDITOR"), os.Getenv("VISUAL"))
	for _, name := range []string{"sensible-editor", "editor", "vim", "vi"} {
		if _, found := host.FindProgram(name); found && editor == "" {
			editor = name
		}
	}
	if editor == "" {
		return errors.New("there is no editor: set EDITOR")
	}
	// The variable may hold arguments too, so a shell reads it.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "exec "+editor+` "$1"`, "sh", path)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor %s failed: %w", editor, err)
	}
	return nil
}

func askToRetry(ctx context.Context, cmd *cobra.Command, fault error) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	cmd.PrintErrf("Error: %s\nReturn to the editor? Otherwise the changes are lost. [Y/n] ", diag.Render(fault))
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	agreed := make(chan bool, 1)
	go func() {
		answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
		agreed <- err == nil && !strings.HasPrefix(strings.ToLower(answer), "n")
	}()
	select {
	case yes := <-agreed:
		return yes
	case <-ctx.Done():
		return false
	}
}
