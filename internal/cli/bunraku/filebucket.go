package bunraku

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/types/file"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/filebucket"
)

// bucketCall is one use of the filebucket command.
type bucketCall struct {
	dir, from, to string
	local, remote bool

	cmd      *cobra.Command
	settings *settings.Settings
	// store is the local bucket, or the server's.
	store filebucket.Store
}

func (a *app) filebucketCommand() *cobra.Command {
	c := &bucketCall{}
	const sum = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	action := func(use, summary, example string, count cobra.PositionalArgs, run func(args []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: summary, Example: "  bunraku filebucket " + example, Args: count, RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.open(a, cmd); err != nil {
				return err
			}
			return run(args)
		}}
	}
	group := cli.Group("filebucket", "Store files in a filebucket, and get them back",
		action("backup FILE...", "Store files, and print their checksums", "backup /etc/motd", cobra.MinimumNArgs(1), c.backup),
		action("get CHECKSUM", "Print stored content", "get "+sum, cobra.ExactArgs(1), func(args []string) error {
			return c.store.Copy(cli.Data(c.cmd), args[0])
		}),
		action("restore FILE CHECKSUM", "Give a file stored content", "restore /etc/motd "+sum, cobra.ExactArgs(2), func(args []string) error {
			return filebucket.Restore(c.store, args[0], args[1])
		}),
		action("diff OLD NEW", "Compare two files or checksums", "diff "+sum+" /etc/motd", cobra.ExactArgs(2), c.diff),
		action("list", "Print each backup's checksum, time and path", "list --fromdate 2026-01-31", cobra.NoArgs, c.list),
	)
	flags := group.PersistentFlags()
	flags.StringVarP(&c.dir, "bucket", "b", "", "the bucket's folder, in place of the setting clientbucketdir")
	flags.BoolVarP(&c.local, "local", "l", false, "use the local bucket, which is the default")
	flags.BoolVarP(&c.remote, "remote", "r", false, "use the server's bucket, with the agent's certificate")
	flags.StringVarP(&c.from, "fromdate", "f", "", "list backups from this time on, as YYYY-MM-DD [HH:MM:SS]")
	flags.StringVarP(&c.to, "todate", "t", "", "list backups up to this time")
	return group
}

func (c *bucketCall) open(a *app, cmd *cobra.Command) (err error) {
	if c.settings, err = a.settings(settings.User); err != nil {
		return err
	}
	c.cmd = cmd
	// Puppet's default is the server's bucket, and a script written for it must not get another.
	if !c.local && c.dir == "" && (c.remote || a.asPuppet || c.settings.SetByFlag(setting.Server)) {
		return c.connect(a)
	}
	c.store = filebucket.Bucket{
		Dir: cmp.Or(c.dir, c.settings.String(setting.ClientBucketDir)), Digest: checksum.Kind(c.settings.String(setting.DigestAlgorithm)),
	}
	return nil
}

// connect finds the server as the agent does, which made the backups.
func (c *bucketCall) connect(a *app) error {
	s, err := a.agentSettings()
	if err != nil {
		return err
	}
	id, err := client.SSL{Settings: s}.Load()
	if err != nil {
		return &diag.Error{Message: "cannot use the server's bucket: " + err.Error(), Hint: "Run 'ssl bootstrap', or use --local."}
	}
	server := client.New(s, id, diag.LoggerFunc(func(diag.Entry) {}))
	_, err = server.SelectServer(c.cmd.Context())
	c.store = server.Buckets(c.cmd.Context(), s.String(setting.Environment))("", "")
	return err
}

func (c *bucketCall) backup(paths []string) error {
	var failures []error
	for _, path := range paths {
		if sum, err := c.store.Backup(path); err != nil {
			failures = append(failures, err)
		} else {
			fmt.Fprintf(cli.Text(c.cmd), "%s: %s\n", path, sum)
		}
	}
	return errors.Join(failures...)
}

func (c *bucketCall) diff(args []string) error {
	var sides [2]file.Side
	for i, arg := range args {
		if _, err := os.Stat(arg); err == nil {
			sides[i] = file.FileSide(arg)
		} else {
			fetched, err := os.CreateTemp("", "bucket")
			if err != nil {
				return err
			}
			defer os.Remove(fetched.Name())
			if err := errors.Join(c.store.Copy(fetched, arg), fetched.Close()); err != nil {
				return fmt.Errorf("%s is neither a file nor in the bucket: %w", arg, err)
			}
			sides[i] = file.FileSide(fetched.Name())
		}
		sides[i].Label = arg
	}
	text, err := file.Diff(c.cmd.Context(), c.settings, sides[0], sides[1])
	fmt.Fprint(cli.Data(c.cmd), text)
	return err
}

func (c *bucketCall) list([]string) error {
	from, err := parseDate("fromdate", cmp.Or(c.from, "0001-01-01"))
	if err != nil {
		return err
	}
	to, err := parseDate("todate", cmp.Or(c.to, "9999-01-01"))
	if err != nil {
		return err
	}
	bucket, isLocal := c.store.(filebucket.Bucket)
	if !isLocal {
		return &diag.Error{Message: "a server's bucket cannot be listed", Hint: "Reports give each backup's checksum. Use --local for this machine's bucket."}
	}
	items, err := bucket.List()
	for _, item := range items {
		if at := item.Time.Truncate(time.Second); !at.Before(from) && !at.After(to) {
			fmt.Fprintln(cli.Text(c.cmd), item.Sum, at.Format(time.DateTime), item.Path)
		}
	}
	return err
}

func parseDate(flag, text string) (time.Time, error) {
	for _, layout := range []string{time.DateTime, time.DateOnly, "2006-01-02 15:04", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("Error while parsing '%s': expected YYYY-MM-DD [HH:MM:SS], got %q", flag, text)
}
