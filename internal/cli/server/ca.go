package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/host"
	"bunraku/internal/server"
	"bunraku/internal/server/ca"
	"bunraku/internal/server/store"
	"bunraku/internal/settings/setting"
)

func (a *app) caCommand() *cobra.Command {
	return cli.Group("ca", "Manage certificates", a.caList(), a.caSign(), a.caRevoke(), a.caClean(), a.caGenerate(), a.caImport(), a.caExport())
}

func (a *app) withCA(run func(s session, authority *ca.Authority, args []string) error) func(*cobra.Command, []string) error {
	return a.withStore(false, func(s session, args []string) error {
		authority, err := ca.Open(s.Context(), s.db, s.config.CAOptions())
		if err != nil {
			return err
		}
		return run(s, authority, args)
	})
}

// names returns the arguments, and those of --certname, as Puppet Server's commands take them.
func (a *app) names(args []string) []string {
	return append(args, server.SplitNames(a.flags["certname"])...)
}

// forEach does something to each name, and goes on after a failure.
func forEach(s session, names []string, done string, do func(name string) error) error {
	if len(names) == 0 {
		return fmt.Errorf("%s needs at least one name", s.CommandPath())
	}
	var failures []error
	for _, name := range names {
		if err := do(name); err != nil {
			failures = append(failures, err)
		} else {
			s.Println(done, name)
		}
	}
	return errors.Join(failures...)
}

// forAll is forEach for what is done to all the names at once, and returns those that it refused.
func forAll(s session, names []string, done string, do func(context.Context, []string) (map[string]error, error)) error {
	refusals, err := do(s.Context(), names)
	if err != nil {
		return err
	}
	return forEach(s, names, done, func(name string) error { return refusals[name] })
}

// statuses returns those of some names or, without any, the requests that wait and perhaps all certificates.
func statuses(ctx context.Context, authority *ca.Authority, names []string, all bool) ([]ca.Status, error) {
	switch {
	case len(names) == 0 && all:
		return authority.List(ctx, "")
	case len(names) == 0:
		return authority.List(ctx, ca.Requested)
	}
	var list []ca.Status
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		status, err := authority.Status(ctx, name)
		if errors.Is(err, store.ErrNotFound) {
			return nil, fmt.Errorf("Could not find a certificate or request for %s", name)
		} else if err != nil {
			return nil, err
		}
		list = append(list, status)
	}
	return list, nil
}

func (a *app) caList() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "list [NAME]...",
		Short:   "List the requests that wait, or certificates too",
		Long:    "Lists the requests that wait to be signed, with their SHA-256 fingerprints and what else they ask for.",
		Example: "  bunraku-server ca list --all --format json",
		RunE: a.withCA(func(s session, authority *ca.Authority, args []string) error {
			list, err := statuses(s.Context(), authority, a.names(args), all)
			if err != nil {
				return err
			}
			return printList(s, list, "NAME STATE FINGERPRINT ALSO", func(e ca.Status) []string {
				also := slices.Concat(e.AltNames[1:], slices.Sorted(maps.Keys(e.Authorization)))
				return []string{e.Name, e.State, e.Fingerprint, strings.Join(strings.Fields(strings.Join(also, " ")), ",")}
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "list signed and revoked certificates too")
	return a.formatted(cmd)
}

func (a *app) caSign() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "sign NAME...",
		Short:   "Sign requests",
		Long:    "Signs requests that wait. A certificate is valid for ca_ttl.",
		Example: "  bunraku-server ca sign web1.example.com",
		RunE: a.withCA(func(s session, authority *ca.Authority, args []string) error {
			names := a.names(args)
			if all {
				waiting, err := s.db.Requests(s.Context())
				if err != nil || len(waiting) == 0 {
					return err
				}
				names = nil
				for _, request := range waiting {
					names = append(names, request.Name)
				}
			}
			return forEach(s, names, "Signed", func(name string) error { return authority.Sign(s.Context(), name, 0) })
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "sign every request that waits")
	return cmd
}

func (a *app) caRevoke() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME...",
		Short:   "Revoke certificates",
		Long:    "Revokes every certificate that a name has held. Each replica refuses them from its next request.",
		Example: "  bunraku-server ca revoke web1.example.com",
		RunE: a.withCA(func(s session, authority *ca.Authority, args []string) error {
			return forAll(s, a.names(args), "Revoked", authority.RevokeEach)
		}),
	}
}

func (a *app) caClean() *cobra.Command {
	return &cobra.Command{
		Use:     "clean NAME...",
		Short:   "Revoke certificates, and let their names enrol again",
		Long:    "Revokes a name's certificates and drops its request. Its exported resources stay until 'node deactivate'.",
		Example: "  bunraku-server ca clean web1.example.com",
		RunE: a.withCA(func(s session, authority *ca.Authority, args []string) error {
			return forAll(s, a.names(args), "Cleaned", authority.CleanEach)
		}),
	}
}

func (a *app) caGenerate() *cobra.Command {
	var admin bool
	var altNames string
	cmd := &cobra.Command{
		Use:     "generate NAME...",
		Short:   "Make a key and its certificate",
		Long:    "Makes a key and a certificate, and writes them with the CA's certificate and CRL into ssldir, as an agent keeps them.",
		Example: "  bunraku-server ca generate admin.example.com --ca-client --ssldir ./admin",
		RunE: a.withCA(func(s session, authority *ca.Authority, args []string) error {
			return forEach(s, a.names(args), "Generated", func(name string) error {
				crl, _, err := authority.CRL(s.Context())
				if err != nil {
					return err
				}
				return authority.Generate(s.Context(), name, server.SplitNames(altNames), admin, func(key, cert string) error {
					return s.keep(name, key, cert, authority.Chain(), crl)
				})
			})
		}),
	}
	cmd.Flags().BoolVar(&admin, "ca-client", false, "let the certificate manage the CA over HTTP")
	cmd.Flags().StringVar(&altNames, "subject-alt-names", "", "other names, separated by commas")
	return cmd
}

// keep writes a generated key and certificate. It replaces no key, and no other CA's files.
func (s session) keep(name, key, cert, chain, crl string) error {
	path := s.config.Settings.String
	keyPath := filepath.Join(path(setting.PrivateKeyDir), name+".pem")
	if _, err := os.Lstat(keyPath); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists already, or cannot be written", keyPath)
	}
	if other, err := os.ReadFile(path(setting.LocalCACert)); err == nil && strings.TrimSpace(string(other)) != strings.TrimSpace(chain) {
		return fmt.Errorf("%s is another CA's; choose another --ssldir", path(setting.LocalCACert))
	}
	write := func(path, text string, mode uint32) error {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return host.WriteFile(path, []byte(text), host.WriteOptions{NewMode: mode})
	}
	return errors.Join(write(keyPath, key, 0o600), write(filepath.Join(path(setting.CertDir), name+".pem"), cert, 0o644),
		write(path(setting.LocalCACert), chain, 0o644), write(path(setting.HostCRL), crl, 0o644))
}

func (a *app) caImport() *cobra.Command {
	return &cobra.Command{
		Use:   "import DIR",
		Short: "Take over a Puppet CA's folder",
		Long: "Copies a Puppet CA's key, certificates, requests and revocations into the database, so that no node\n" +
			"enrols again. Run again, it adds what that CA has done since. The folder is only read.",
		Example: "  bunraku-server ca import /etc/puppetlabs/puppetserver/ca",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(true, func(s session, args []string) error {
			authority, err := ca.Import(s.Context(), s.db, args[0], s.config.CAOptions())
			if err == nil {
				s.Println("Took over", authority.Certificates()[0].Subject.CommonName, "into", s.config.DatabaseName())
			}
			return err
		}),
	}
}

func (a *app) caExport() *cobra.Command {
	return &cobra.Command{
		Use:     "export DIR",
		Short:   "Write the CA as a Puppet CA's folder",
		Long:    "Writes the CA, with its private key, in Puppet Server's layout. DIR must not exist.",
		Example: "  bunraku-server ca export /var/lib/bunraku-server/ca",
		Args:    cobra.ExactArgs(1),
		RunE: a.withCA(func(s session, authority *ca.Authority, args []string) error {
			return authority.Export(s.Context(), args[0])
		}),
	}
}
