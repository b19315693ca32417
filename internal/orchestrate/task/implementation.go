package task

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Implementation is one executable of a task.
type Implementation struct {
	// Name is that of a file in the module's tasks folder.
	Name         string   `json:"name"`
	Requirements []string `json:"requirements"`
	InputMethod  string   `json:"input_method"`
	Files        []string `json:"files"`
	// Remote is nil if the task's own holds.
	Remote *bool `json:"remote"`
}

// ReadsStdin reports whether the parameters go to the standard input.
func (i *Implementation) ReadsStdin() bool {
	return i.InputMethod == "stdin" || i.InputMethod == "both"
}

// ReadsEnvironment reports whether the parameters go in PT_ variables.
func (i *Implementation) ReadsEnvironment() bool {
	return i.InputMethod == "environment" || i.InputMethod == "both"
}

// checkImplementations also gives each what it inherits from the task.
func (t *Task) checkImplementations() error {
	if len(t.Implementations) == 0 {
		if len(t.executables) == 0 {
			return fmt.Errorf("the task %s has metadata but no executable", t.Name)
		}
		if len(t.executables) > 1 {
			return fmt.Errorf("the task %s has several executables, %s, so its metadata must list implementations",
				t.Name, strings.Join(t.executables, " and "))
		}
		t.Implementations = []Implementation{{Name: t.executables[0]}}
	}
	for n := range t.Implementations {
		i := &t.Implementations[n]
		i.InputMethod = cmp.Or(i.InputMethod, t.InputMethod, "both")
		i.Remote = cmp.Or(i.Remote, &t.Remote)
		i.Files = slices.Concat(i.Files, t.Files)
		if i.Name != filepath.Base(i.Name) {
			return fmt.Errorf("the task %s: an implementation's name must be that of a file in tasks/, not %q", t.Name, i.Name)
		}
		if !slices.Contains([]string{"both", "stdin", "environment", "powershell"}, i.InputMethod) {
			return fmt.Errorf("the task %s: input_method must be stdin, environment, both or powershell, not %q", t.Name, i.InputMethod)
		}
	}
	return nil
}

// Choose returns the first implementation that needs only some features, or nil. A remote
// one is for a device, and runs on its proxy.
func (t *Task) Choose(features []string, remote bool) *Implementation {
	lacks := func(feature string) bool { return !slices.Contains(features, feature) }
	for n := range t.Implementations {
		i := &t.Implementations[n]
		if *i.Remote == remote && i.InputMethod != "powershell" && !slices.ContainsFunc(i.Requirements, lacks) {
			return i
		}
	}
	return nil
}

// Layout returns the files and folders that an implementation needs: each one's path on
// this machine, by its path in a folder that mirrors the modulepath. Executable is among the keys.
func (t *Task) Layout(i *Implementation) (paths map[string]string, executable string, err error) {
	executable = path.Join(t.Module, "tasks", i.Name)
	paths = map[string]string{}
	for _, reference := range append([]string{executable}, i.Files...) {
		source, err := t.modules.locate(reference)
		if err != nil {
			return nil, "", fmt.Errorf("the task %s needs %s: %w", t.Name, reference, err)
		}
		paths[path.Clean(reference)] = source
	}
	return paths, executable, nil
}

// locate returns the path of module/MOUNT/path, which is a folder if it ends in a slash.
func (m Modules) locate(reference string) (string, error) {
	parts := strings.Split(reference, "/")
	switch {
	case len(parts) < 3 || !slices.Contains([]string{"files", "lib", "scripts", "tasks"}, parts[1]):
		return "", errors.New("it must be in a module's files, lib, scripts or tasks")
	case slices.Contains(parts, ".."):
		return "", errors.New("it must not have '..'")
	case m[parts[0]] == "":
		return "", fmt.Errorf("there is no module %s on the modulepath", parts[0])
	}
	source := filepath.Join(m[parts[0]], filepath.Join(parts[1:]...))
	if strings.HasSuffix(reference, "/") {
		return source, nil
	}
	return source, checkFile(source)
}

// FindFile returns what an operator means by a script or a file to upload: a path of this
// machine if there is one, else module/files/path, module/scripts/path or module/path.
func (m Modules) FindFile(name string) string {
	module, rest, _ := strings.Cut(name, "/")
	if exists(name) || m[module] == "" || rest == "" {
		return name
	}
	for _, candidate := range []string{filepath.Join(m[module], "files", rest), filepath.Join(m[module], rest)} {
		if exists(candidate) {
			return candidate
		}
	}
	return name
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
