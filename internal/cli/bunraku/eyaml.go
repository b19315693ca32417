package bunraku

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/lang/hiera/eyaml"
	"bunraku/internal/pki/secrets"
	"bunraku/internal/review"
)

func eyamlCommand() *cobra.Command {
	group := cli.Group("eyaml", "Encrypt, decrypt and edit the secrets in Hiera data",
		eyamlCreateKeysCommand(), eyamlEncryptCommand(), eyamlDecryptCommand(), eyamlEditCommand(), eyamlRecryptCommand())
	flags := group.PersistentFlags()
	for _, which := range []string{"private", "public"} {
		flags.String("pkcs7-"+which+"-key", "keys/"+which+"_key.pkcs7.pem", "the `file` of the "+which+" key")
		flags.String("pkcs7-"+which+"-key-env-var", "", "an environment `variable` that holds it instead")
		flags.String("pkcs7-b64-"+which+"-key-env-var", "", "an environment `variable` that holds it in Base64")
	}
	flags.StringP("encrypt-method", "n", "pkcs7", "the `method`, which can only be pkcs7")
	flags.BoolP("quiet", "q", false, "print only results and errors")
	// hiera-eyaml has these two. This --debug hides the root's, whose -d means other things here.
	flags.BoolP("trace", "t", false, "")
	flags.Bool("debug", false, "")
	flags.Lookup("trace").Hidden, flags.Lookup("debug").Hidden = true, true
	for _, command := range group.Commands() {
		command.PreRunE = configureEyaml
		command.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
			if strings.HasPrefix(name, "pkcs7_") {
				name = strings.ReplaceAll(name, "_", "-")
			}
			return pflag.NormalizedName(name)
		})
	}
	return group
}

// configureEyaml gives the flags that were left out the values of hiera-eyaml's configuration files.
func configureEyaml(cmd *cobra.Command, _ []string) error {
	options, err := secrets.ReadConfig()
	if err != nil {
		return err
	}
	for name, text := range options {
		flag := cmd.Flags().Lookup(strings.ReplaceAll(name, "_", "-"))
		// A key that is named on the command line also overrides a variable that a file names.
		keyFlag := strings.NewReplacer("_b64", "", "_env_var", "", "_", "-").Replace(name)
		if flag == nil || flag.Changed || cmd.Flags().Changed(keyFlag) {
			continue
		}
		if err := flag.Value.Set(text); err != nil {
			return fmt.Errorf("the option %s in eyaml's configuration is invalid: %w", name, err)
		}
	}
	return eyaml.CheckMethod(eyamlOptions(cmd)("encrypt_method"))
}

func eyamlOptions(cmd *cobra.Command) eyaml.Options {
	return func(name string) string { return cmd.Flags().Lookup(strings.ReplaceAll(name, "_", "-")).Value.String() }
}

// eyamlLog writes to standard error, unless --quiet is given.
func eyamlLog(cmd *cobra.Command) diag.Logger {
	return diag.LoggerFunc(func(entry diag.Entry) {
		if entry.Level == diag.Warning {
			entry.Message = "Warning: " + entry.Message
		}
		if eyamlOptions(cmd)("quiet") != "true" {
			cmd.PrintErrln(entry.Message)
		}
	})
}

func eyamlCreateKeysCommand() *cobra.Command {
	var pair secrets.NewPair
	cmd := &cobra.Command{
		Use:     "createkeys",
		Short:   "Make a pair of keys",
		Long:    "Makes a private key, which only the servers need, and a public one, which anyone who adds secrets needs. It replaces no file.",
		Example: "  bunraku eyaml createkeys",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := eyamlOptions(cmd)
			pair.PrivatePath, pair.PublicPath = options.Path("private"), options.Path("public")
			if err := pair.Create(); err != nil {
				return err
			}
			eyamlLog(cmd).Log(diag.Entry{Level: diag.Notice, Message: "Created " + pair.PrivatePath + " and " + pair.PublicPath})
			return nil
		},
	}
	cmd.Flags().IntVar(&pair.Bits, "pkcs7-keysize", 2048, "the `bits` of the RSA key")
	cmd.Flags().StringVar(&pair.Subject, "pkcs7-subject", "/CN=eyaml", "the `subject` of the public key's certificate")
	cmd.Flags().StringVar(&pair.Digest, "pkcs7-digest", "SHA256", "the `digest` that signs that certificate")
	return cmd
}

// eyamlInput is what encrypt and decrypt read.
type eyamlInput struct {
	text, file, document string
	stdin, password      bool
}

func (in *eyamlInput) add(cmd *cobra.Command, more ...string) {
	flags := cmd.Flags()
	flags.StringVarP(&in.text, "string", "s", "", "read this `text`")
	flags.StringVarP(&in.file, "file", "f", "", "read a `file` as one text")
	flags.StringVarP(&in.document, "eyaml", "e", "", "read a YAML `file`, whose secrets are DEC::PKCS7[...]! when decrypted")
	flags.BoolVar(&in.stdin, "stdin", false, "read standard input")
	sources := append(more, "string", "file", "eyaml", "stdin")
	cmd.MarkFlagsOneRequired(sources...)
	cmd.MarkFlagsMutuallyExclusive(sources...)
}

func (in *eyamlInput) read(cmd *cobra.Command) (*diag.Source, error) {
	switch {
	case cmd.Flags().NArg() > 0:
		// The usual error would quote the argument, which may be a word of the secret.
		return nil, errors.New("give the input with one flag, and in quotes if it has spaces")
	case in.stdin:
		return secrets.Read("standard input", cmd.InOrStdin())
	case in.password:
		return readPassword(cmd)
	case cmd.Flags().Changed("string"):
		return &diag.Source{Name: "the string", Text: in.text}, nil
	}
	return secrets.ReadFile(cmp.Or(in.file, in.document))
}

func readPassword(cmd *cobra.Command) (*diag.Source, error) {
	terminal := int(os.Stdin.Fd())
	if !term.IsTerminal(terminal) {
		source, err := secrets.Read("standard input", cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		line, _, _ := strings.Cut(source.Text, "\n")
		return &diag.Source{Text: strings.TrimSuffix(line, "\r")}, nil
	}
	cmd.PrintErr("Enter password: ")
	password, err := term.ReadPassword(terminal)
	cmd.PrintErrln()
	return &diag.Source{Text: string(password)}, err
}

// printLine ends the text with a line break if it has none, as hiera-eyaml does.
func printLine(w io.Writer, text string) error {
	_, err := io.WriteString(w, strings.TrimSuffix(text, "\n")+"\n")
	return err
}

func eyamlEncryptCommand() *cobra.Command {
	var in eyamlInput
	var output, label string
	cmd := &cobra.Command{
		Use:     "encrypt",
		Short:   "Encrypt a secret, with the public key",
		Example: "  bunraku eyaml encrypt --password --label db::password --output string\n  bunraku eyaml encrypt --file server.key",
		RunE: func(cmd *cobra.Command, _ []string) error {
			source, err := in.read(cmd)
			if err != nil {
				return err
			}
			keys := secrets.NewKeys(eyamlOptions(cmd))
			var text string
			if in.document != "" {
				text, err = keys.Seal(source)
			} else {
				text, err = encryptLabelled(keys, source.Text, output, label)
			}
			if err != nil {
				return err
			}
			return printLine(cli.Data(cmd), text)
		},
	}
	cmd.Flags().BoolVarP(&in.password, "password", "p", false, "ask for the secret, and do not show it")
	cmd.Flags().StringVarP(&output, "output", "o", "examples", "the `form`: string, block, or examples for both")
	cmd.Flags().StringVarP(&label, "label", "l", "", "a `key` to put before the value")
	in.add(cmd, "password")
	return cmd
}

func encryptLabelled(keys *secrets.Keys, secret, form, label string) (string, error) {
	token, err := keys.Encrypt(secret)
	block := "  " + secrets.Fold(token, "\n  ")
	switch {
	case form == "examples":
		return cmp.Or(label, "string") + ": " + token + "\n\nOR\n\n" + cmp.Or(label, "block") + ": >\n" + block, err
	case form == "string" && label == "":
		return token, err
	case form == "string":
		return label + ": " + token, err
	case form == "block" && label == "":
		return block, err
	case form == "block":
		return label + ": >\n" + block, err
	}
	return "", fmt.Errorf("--output must be string, block or examples, not %q", form)
}

func eyamlDecryptCommand() *cobra.Command {
	var in eyamlInput
	cmd := &cobra.Command{
		Use:     "decrypt",
		Short:   "Print secrets as plain text, with the private key",
		Example: "  bunraku eyaml decrypt --eyaml data/secrets.eyaml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			source, err := in.read(cmd)
			if err != nil {
				return err
			}
			keys := secrets.NewKeys(eyamlOptions(cmd))
			var text string
			if in.document != "" {
				text, err = keys.Open(source, eyamlLog(cmd))
			} else {
				text, err = keys.Decrypt(source)
			}
			if err != nil {
				return err
			}
			return printLine(cli.Data(cmd), text)
		},
	}
	in.add(cmd)
	return cmd
}

func eyamlRecryptCommand() *cobra.Command {
	var method string
	cmd := &cobra.Command{
		Use:   "recrypt FILE...",
		Short: "Encrypt the secrets of files anew, or for another key",
		Long: "Decrypts each value with the private key, and encrypts it for the public key, which may be that of a new pair.\n" +
			"If any value cannot be decrypted, no file is changed.",
		Example: "  bunraku eyaml recrypt --pkcs7-public-key new/public_key.pkcs7.pem data/*.eyaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := eyaml.CheckMethod(method); err != nil {
				return err
			}
			count, err := secrets.NewKeys(eyamlOptions(cmd)).Recrypt(paths)
			if err == nil {
				eyamlLog(cmd).Log(diag.Entry{Level: diag.Notice, Message: "Encrypted " + review.Count(count, "value") + " anew"})
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&method, "change-encryption", "d", "pkcs7", "the new `method`, which can only be pkcs7")
	return cmd
}
