package environments

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bunraku/internal/forge"
	"bunraku/internal/host"
	"bunraku/internal/settings"
	"bunraku/internal/value/datatype"
)

const (
	recordName    = ".bunraku-deploy.json"
	recordVersion = 1
	r10kRecord    = ".r10k-deploy.json"
	g10kRecord    = ".g10k-deploy.json"
)

// bookkeeping lists what deployment tools keep at the top of an environment.
var bookkeeping = []string{recordName, settings.CommitFile, r10kRecord, g10kRecord, ".git"}

// record says what a deployment put in an environment.
type record struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	Branch  string `json:"branch"`
	Commit  string `json:"commit"`
	// Modules gives the Puppetfile's modules by their paths. Local ones are not among them.
	Modules map[string]placedModule `json:"modules"`
	// Files gives the stamp of each of the commit's files and folders.
	Files map[string]string `json:"files"`
}

type placedModule struct {
	Name    string     `json:"name"`
	Kind    forge.Kind `json:"type"`
	Version string     `json:"resolved"`
	// Key is its name in the store, and Shared says that the environment has a link to that, and no copy.
	Key    string `json:"key"`
	Shared bool   `json:"shared"`
	Stamp  string `json:"stamp"`
}

// readRecord returns nil for a folder that has none.
func readRecord(dir string) (*record, error) {
	path := filepath.Join(dir, recordName)
	text, err := os.ReadFile(path)
	if host.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var r record
	err = json.Unmarshal(text, &r)
	switch {
	case r.Version > recordVersion:
		return nil, fmt.Errorf("cannot read %s: a later release of bunraku wrote it", path)
	case err != nil || r.Version < 1:
		return nil, fmt.Errorf("%s is damaged; remove it, and deploy again", path)
	}
	return &r, nil
}

// releases returns the version of each module that came from a Forge.
func (r *record) releases() map[string]string {
	versions := map[string]string{}
	for _, module := range r.Modules {
		if module.Kind == forge.FromForge {
			versions[module.Name] = module.Version
		}
	}
	return versions
}

// r10kDeployment is r10k's record, which sites' config_version scripts and monitoring read.
type r10kDeployment struct {
	Name       string       `json:"name"`
	Signature  string       `json:"signature"`
	StartedAt  string       `json:"started_at"`
	FinishedAt string       `json:"finished_at"`
	Success    bool         `json:"deploy_success"`
	Modules    []r10kModule `json:"module_deploys"`
}

type r10kModule struct {
	Name    string  `json:"name"`
	Version string  `json:"version"`
	Commit  *string `json:"sha"`
}

// foreignDeployment returns what r10k or g10k last deployed to a folder. It is zero if neither has.
func foreignDeployment(dir string) r10kDeployment {
	for _, name := range []string{r10kRecord, g10kRecord} {
		var deployment r10kDeployment
		text, _ := os.ReadFile(filepath.Join(dir, name))
		// A field of another type than ours leaves the others read.
		_ = json.Unmarshal(text, &deployment)
		if deployment.Signature != "" {
			return deployment
		}
	}
	return r10kDeployment{}
}

// releases is as for a record, but r10k's has the modules' names without their owners.
func (d r10kDeployment) releases() map[string]string {
	versions := map[string]string{}
	for _, module := range d.Modules {
		if _, err := datatype.ParseSemVer(module.Version); err == nil && module.Commit == nil {
			versions[module.Name] = module.Version
		}
	}
	return versions
}

// writeRecords completes a staged environment, which is made durable as a whole.
func writeRecords(dir string, r *record, name string, choices []*forge.Choice, started time.Time) error {
	const rubyTime = "2006-01-02 15:04:05 -0700"
	theirs := r10kDeployment{
		Name: name, Signature: r.Commit, Success: true, Modules: []r10kModule{},
		StartedAt: started.Format(rubyTime), FinishedAt: time.Now().Format(rubyTime),
	}
	for _, choice := range choices {
		module := r10kModule{Name: filepath.Base(choice.Path), Version: choice.Version}
		if choice.Kind == forge.FromGit {
			module.Commit = &choice.Version
		}
		theirs.Modules = append(theirs.Modules, module)
	}
	ourText, ourErr := json.MarshalIndent(r, "", "  ")
	theirText, theirErr := json.MarshalIndent(theirs, "", "  ")
	err := errors.Join(ourErr, theirErr)
	for name, text := range map[string][]byte{recordName: ourText, r10kRecord: theirText, settings.CommitFile: []byte(r.Commit)} {
		// The commit may have a link of that name, which must not be written through.
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.RemoveAll(path), os.WriteFile(path, append(text, '\n'), 0o644))
	}
	return err
}
