package server

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/pki"
	"bunraku/internal/server/ca"
	"bunraku/internal/server/jobs"
	"bunraku/internal/server/store"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// Config is a server's configuration.
type Config struct {
	Settings *settings.Settings
	// Classifier is the command of the external node classifier, or empty.
	Classifier []string
	// Now is the clock that certificates go by.
	Now func() time.Time
	// RecordClock, if set, dates facts, catalogs and reports. The example fleet lives a day in seconds by it.
	RecordClock func() time.Time
	// Engine runs jobs and deployments. It may be nil.
	Engine jobs.Engine
}

// Load reads the section [server] of puppet.conf, with flags laid over it.
func Load(flags map[string]string) (Config, error) {
	// The settings that only a server supports are read and set aside. Serving checks the rest.
	s, err := settings.Load(settings.Options{Section: settings.Server, Flags: flags, Lenient: true})
	if err != nil {
		return Config{}, err
	}
	config, handled := Config{Now: time.Now}, map[string]string{"storeconfigs": "false"}
	if os.Geteuid() == 0 && !s.IsSet(setting.VarDir) {
		handled["vardir"] = settings.ServerVardir
	}
	if config.Classifier, err = compile.ClassifierOf(s); err != nil {
		return config, err
	}
	if config.Classifier != nil {
		handled["node_terminus"] = "plain"
	}
	if s.String(setting.FactsTerminus) == "puppetdb" {
		handled["facts_terminus"] = "facter"
	}
	config.Settings, err = s.With(handled)
	return config, err
}

// checkServing refuses settings that would make a server do less than was asked of it.
func (c Config) checkServing() error {
	s, err := c.Settings.Strict(nil)
	if err != nil {
		return err
	}
	if policy := s.String(setting.Autosign); policy != "true" && policy != "false" && !filepath.IsAbs(policy) {
		return fmt.Errorf("autosign must be true, false or an absolute path, not '%s'", policy)
	}
	for _, key := range []setting.DurationKey{setting.RequestTimeout, setting.CompileTimeout, setting.QueryTimeout, setting.CATTL} {
		if s.Duration(key) <= 0 {
			return fmt.Errorf("%s must be more than 0", key.Name)
		}
	}
	for _, key := range []setting.IntKey{setting.MaxRequestSize, setting.MaxAnswerSize, setting.MaxEnvironments} {
		if s.Int(key) <= 0 {
			return fmt.Errorf("%s must be more than 0", key.Name)
		}
	}
	if s.IsSet(setting.NodeNameFact) || s.IsSet(setting.NodeNameValue) {
		return errors.New("the server names each node by its certificate, so node_name_fact and node_name_value must not be set for it")
	}
	return checkQueryAddress(s.String(setting.QueryAddress))
}

func (c Config) location() string {
	return cmp.Or(c.Settings.String(setting.Database), filepath.Join(c.Settings.String(setting.VarDir), "server", "bunraku.db"))
}

// DatabaseName names the database to a user. A URL may hold a password, so it is not shown.
func (c Config) DatabaseName() string {
	if store.IsURL(c.location()) {
		return "PostgreSQL"
	}
	return c.location()
}

// OpenStore opens the database. Unless create is set, an SQLite file must exist.
func (c Config) OpenStore(ctx context.Context, create bool) (*store.Store, error) {
	location := c.location()
	if !create && !strings.Contains(location, "://") {
		if _, err := os.Stat(location); err != nil {
			return nil, &diag.Error{Message: "cannot open the database, which 'serve' makes: " + err.Error(), Hint: "Give the --vardir or --database that the server has."}
		}
	}
	return store.Open(ctx, location)
}

// CAOptions returns the CA's policy.
func (c Config) CAOptions() ca.Options {
	s := c.Settings
	return ca.Options{
		Name: s.String(setting.CAName), TTL: s.Duration(setting.CATTL), Autosign: s.String(setting.Autosign), Now: c.Now,
		AllowAltNames: s.Bool(setting.AllowSubjectAltNames), AllowAuthorization: s.Bool(setting.AllowAuthorizationExtensions),
		NewKey: func() (crypto.Signer, error) {
			return pki.NewKey(s.String(setting.KeyType), s.Int(setting.KeyLength), s.String(setting.NamedCurve))
		},
	}
}

// ensureCA prefers a Puppet CA on this machine to a new one, which no node would trust.
func (c Config) ensureCA(ctx context.Context, db *store.Store, log *slog.Logger) (*ca.Authority, error) {
	authority, err := ca.Open(ctx, db, c.CAOptions())
	if !errors.Is(err, ca.ErrNone) {
		return authority, err
	}
	s := c.Settings
	folders := []string{s.String(setting.CADir)}
	if !s.IsSet(setting.CADir) { // where Puppet 6 and the packages of Puppet 7 have it
		folders = append(folders, filepath.Join(s.String(setting.SSLDir), "ca"), filepath.Join(s.String(setting.ConfDir), "..", "puppetserver", "ca"))
	}
	for _, dir := range folders {
		if ca.IsFolder(dir) {
			log.Info("taking over a CA", "folder", dir)
			return ca.Import(ctx, db, dir, c.CAOptions())
		}
	}
	log.Info("making a CA", "name", s.String(setting.CAName))
	return ca.Create(ctx, db, c.CAOptions())
}

// altNames are the server's other names. "puppet" is the one that agents try by default.
func (c Config) altNames() []string {
	return SplitNames(cmp.Or(c.Settings.String(setting.DNSAltNames), "puppet"))
}

// SplitNames reads a list of names such as dns_alt_names.
func SplitNames(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
