package onhost

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/forge"
	"bunraku/internal/host"
	"bunraku/internal/limit"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/settings"
)

// repo returns the local repository, which all instances on a host share.
func (j *job) repo() string { return filepath.Join(j.home, "cloudify", "puppet") }

// forgeDir returns where modules are installed. Only root may write to Cloudify's place.
func (j *job) forgeDir() string {
	if os.Geteuid() != 0 {
		return filepath.Join(j.state, "modules")
	}
	return "/opt/cloudify/puppet/modules"
}

func (j *job) modulePath() []string {
	return []string{"/etc/puppet/modules", "/usr/share/puppet/modules", j.forgeDir(), filepath.Join(j.repo(), "modules")}
}

// setUp installs the modules, then unpacks the downloads. The mark that it has
// is on the host, so a machine that was replaced is set up again.
func (j *job) setUp(ctx context.Context) error {
	if len(j.Modules)+len(j.Downloads) == 0 {
		return nil
	}
	mark, done := filepath.Join(j.dir(j.Instance), "set-up"), j.fingerprint()
	if text, _ := os.ReadFile(mark); string(text) == done {
		return nil
	}
	s, err := settings.Isolated(j.task, j.Settings)
	if err != nil {
		return finalError{err}
	}
	j.Limits.Enforce() // loading settings has put their defaults in force
	if err := j.installModules(ctx, s); err != nil {
		return err
	}
	for _, address := range j.Downloads {
		fmt.Fprintln(j.log, "Unpacking", download.Redact(address), "into", j.repo())
		if err := j.unpack(ctx, s, address); err != nil {
			return err
		}
	}
	return errors.Join(os.MkdirAll(filepath.Dir(mark), 0o700), host.WriteFile(mark, []byte(done), host.WriteOptions{NewMode: 0o600}))
}

// fingerprint changes after a heal, and when a corrected blueprint sets up something else.
func (j *job) fingerprint() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%d %q %q", j.Heals, j.Modules, j.Downloads)
	for _, address := range j.Downloads {
		if !isURL(address) {
			content, _ := os.ReadFile(filepath.Join(j.task, Resources, address)) // unpack reports the error
			sum.Write(content)
		}
	}
	return fmt.Sprintf("%x\n", sum.Sum(nil))
}

func (j *job) installModules(ctx context.Context, s *settings.Settings) (err error) {
	log := diag.LoggerFunc(func(e diag.Entry) {
		if e.Level >= diag.Notice {
			fmt.Fprintln(j.log, e.Message)
		}
	})
	// The installer fills the first folder, and takes note of what the others have.
	others := slices.DeleteFunc(j.modulePath(), func(dir string) bool { return dir == j.forgeDir() })
	installer := forge.Installer{ModulePath: append([]string{j.forgeDir()}, others...), Log: log}
	if installer.Forge, err = forge.NewClient(s, log); err != nil {
		return finalError{err}
	}
	for _, text := range j.Modules {
		name, err := forge.ParseName(text)
		if err != nil {
			return finalError{err}
		}
		if slices.ContainsFunc(installer.ModulePath, func(dir string) bool { return exists(filepath.Join(dir, name.Module)) }) {
			continue
		}
		fmt.Fprintln(j.log, "Installing the module", name)
		if _, err := installer.Install(ctx, forge.Request{Source: text}); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// unpack fetches all of an archive before it touches the repository.
func (j *job) unpack(ctx context.Context, s *settings.Settings, address string) error {
	path := filepath.Join(j.task, Resources, address)
	if isURL(address) {
		path = filepath.Join(j.task, "download.tar.gz")
		if err := fetch(ctx, s, address, path); err != nil {
			return fmt.Errorf("cannot download %s: %w", download.Redact(address), err)
		}
	}
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := os.MkdirAll(j.repo(), 0o755); err != nil {
		return err
	}
	if err := remote.Unpack(archive, j.repo(), "puppet"); err != nil {
		return finalError{fmt.Errorf("cannot unpack %s: %w", download.Redact(address), err)}
	}
	return nil
}

func fetch(ctx context.Context, s *settings.Settings, address, path string) error {
	client, err := download.New(s.DownloadOptions())
	if err != nil {
		return err
	}
	return client.Get(ctx, address, func(response *download.Response) error {
		return host.Write(path, host.WriteOptions{}, func(w io.Writer) error {
			size, err := io.Copy(w, io.LimitReader(response.Body, int64(limit.ArchiveSize.Value())+1))
			if err == nil && limit.ArchiveSize.Passed(int(size)) {
				err = fmt.Errorf("it is too large: %w", limit.ArchiveSize)
			}
			return err
		})
	})
}
