package bunraku

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/agent"
	"bunraku/internal/cli"
	"bunraku/internal/client"
	"bunraku/internal/diag"
	"bunraku/internal/pki"
	"bunraku/internal/settings/setting"
)

type sslAction func(ctx context.Context, ssl client.SSL, out io.Writer) error

func (a *app) sslCommand() *cobra.Command {
	var localCA bool
	clean := a.sslSubcommand("clean", "Remove this machine's key, request and certificate",
		"The CA must forget the old certificate too before it takes a new request for the name.",
		locked(func(_ context.Context, ssl client.SSL, _ io.Writer) error { return ssl.Clean(localCA) }))
	clean.Flags().BoolVar(&localCA, "localca", false, "also remove the copies of the CA's certificate and CRL")
	group := cli.Group("ssl", "Manage this machine's key and certificate",
		a.sslSubcommand("bootstrap", "Get a signed certificate", "It waits for the CA as --waitforcert and --maxwaitforcert say.", sslBootstrap),
		a.sslSubcommand("submit_request", "Ask the CA for a certificate", "The certificate is saved if the CA signs at once.", locked(sslSubmit)),
		a.sslSubcommand("download_cert", "Fetch the certificate that the CA signed", "It is saved only if it matches the private key.", locked(sslDownload)),
		a.sslSubcommand("verify", "Check the certificate against its key, the CA and the CRL", "No server is asked.", sslVerify),
		a.sslSubcommand("show", "Print this machine's certificate", "It is printed whether it is valid or not.", sslShow),
		clean)
	group.Long = "Manage the key and the certificate with which the agent is known to its server.\nThey are in ssldir, in Puppet's layout."
	group.Example = "  bunraku ssl bootstrap --server puppet.example.com"
	return group
}

func (a *app) sslSubcommand(name, summary, more string, action sslAction) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: summary, Long: summary + ".\n" + more, Example: "  bunraku ssl " + name, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.verbose = true
			s, err := a.agentSettings()
			if err != nil {
				return err
			}
			output, finish, err := a.output(s)
			if err != nil {
				return err
			}
			defer finish()
			return action(cmd.Context(), client.SSL{Settings: s, Log: output.Log}, output.Stdout)
		},
	}
}

func locked(action sslAction) sslAction {
	return func(ctx context.Context, ssl client.SSL, out io.Writer) error {
		return agent.WithSSL(ctx, ssl.Settings, ssl.Log, func(ssl client.SSL) error { return action(ctx, ssl, out) })
	}
}

func sslNotice(ssl client.SSL, format string, args ...any) {
	ssl.Log.Log(diag.Entry{Level: diag.Notice, Message: fmt.Sprintf(format, args...)})
}

func sslBootstrap(ctx context.Context, ssl client.SSL, _ io.Writer) error {
	_, err := agent.Enrol(ctx, ssl.Settings, ssl.Log)
	if err == nil {
		sslNotice(ssl, "Completed SSL initialization")
	}
	return err
}

func sslSubmit(ctx context.Context, ssl client.SSL, out io.Writer) error {
	if err := ssl.Submit(ctx); err != nil {
		return err
	}
	sslNotice(ssl, "Submitted certificate request for '%s'", ssl.Settings.String(setting.Certname))
	err := sslDownload(ctx, ssl, out)
	if errors.Is(err, client.ErrUnsigned) {
		sslNotice(ssl, "%v", err)
		return nil
	}
	return err
}

func sslDownload(ctx context.Context, ssl client.SSL, _ io.Writer) error {
	id, err := ssl.Download(ctx)
	if err == nil {
		sslNotice(ssl, "Downloaded certificate '%s' with fingerprint (SHA256) %s", id.Chain[0].Subject.CommonName, pki.Fingerprint(id.Chain[0].Raw))
	}
	return err
}

func sslVerify(_ context.Context, ssl client.SSL, _ io.Writer) error {
	id, err := ssl.Load()
	if err != nil {
		return err
	}
	for i := len(id.Chain) - 1; i >= 0; i-- {
		kind := "CA"
		if i == 0 {
			kind = "client"
		}
		sslNotice(ssl, "Verified %s certificate '%s' fingerprint (SHA256) %s", kind, id.Chain[i].Subject, pki.Fingerprint(id.Chain[i].Raw))
	}
	return nil
}

func sslShow(_ context.Context, ssl client.SSL, out io.Writer) error {
	certs, err := ssl.Certificates()
	if err != nil {
		return err
	}
	cert := certs[0]
	names := cert.DNSNames
	for _, address := range cert.IPAddresses {
		names = append(names, "IP:"+address.String())
	}
	text := fmt.Sprintf("Subject: %s\nIssuer: %s\nSerial: %#x\nNot before: %s\nNot after: %s\nAlternative names: %s\nFingerprint (SHA256): %s\n",
		cert.Subject, cert.Issuer, cert.SerialNumber, cert.NotBefore.Format(time.RFC3339), cert.NotAfter.Format(time.RFC3339),
		strings.Join(names, ", "), pki.Fingerprint(cert.Raw))
	for _, extension := range pki.Extensions(cert.Extensions) {
		text += fmt.Sprintf("%s: %q\n", extension.Name, extension.Value)
	}
	_, err = io.WriteString(out, text)
	return err
}
