package stdlib

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"bunraku/internal/ruby/interp"
)

var dirClass = interp.BuiltinClass("Dir", interp.ObjectClass, interp.EnumerableModule)

func dirLibrary() interp.Library {
	return interp.Library{Definitions: definitions{{Class: dirClass, Absent: []string{"COMMON_APPDATA"}, ClassMethods: aliased(methods{
		"exist? exists?": fileTest(fs.FileInfo.IsDir),
		"pwd getwd":      func(c *call) (object, error) { return interp.NewString(WorkingDir(c.VM)), nil },
		"home":           func(c *call) (object, error) { return interp.NewString(inHome(c, "~")), nil },
		"tmpdir":         temporaryDir,
		"chdir":          inDir,
		"entries":        listDir(true),
		"children":       listDir(false),
		"foreach":        eachEntry(true),
		"each_child":     eachEntry(false),
		"[]":             func(c *call) (object, error) { return interp.Strings(globArgs(c)), nil },
		"glob": func(c *call) (object, error) {
			return listOrYield(c, interp.Strings(globArgs(c)))
		},
		"empty?": func(c *call) (object, error) {
			entries, err := os.ReadDir(locateArg(c))
			interp.Exactly(err)
			return interp.Bool(len(entries) == 0), nil
		},
	})}}}
}

// temporaryDir declines unless the first directory that Ruby would try is fit for use.
func temporaryDir(c *call) (object, error) {
	dir := "/tmp"
	for _, name := range []string{"TEMP", "TMP", "TMPDIR"} {
		setting, isSet := ProcessOf(c.VM).Getenv(name)
		if isSet {
			dir = setting
		}
	}
	info, err := os.Stat(dir)
	const writableByAll = 0o002
	if err != nil || !filepath.IsAbs(dir) || !info.IsDir() || unix.Access(dir, unix.W_OK) != nil ||
		info.Mode()&writableByAll != 0 && info.Mode()&fs.ModeSticky == 0 {
		c.Unknown()
	}
	return interp.NewString(filepath.Clean(dir)), nil
}

// inDir is chdir with a block.
func inDir(c *call) (object, error) {
	target := locateArg(c)
	interp.Exactly(unix.Access(target+"/.", unix.X_OK))
	if target == "" {
		c.Unknown()
	}
	if !filepath.IsAbs(target) {
		target = WorkingDir(c.VM) + "/" + target
	}
	target, err := filepath.EvalSymlinks(target)
	interp.Exactly(err)
	process := ProcessOf(c.VM)
	outer := process.Dir
	defer func() { process.Dir = outer }()
	process.Dir = target
	return c.Yield(interp.NewString(pathArg(c, 0)))
}

// listOrYield returns a list, unless there is a block to give its items to.
func listOrYield(c *call, list *interp.Array) (object, error) {
	if !c.HasBlock() {
		return list, nil
	}
	return yieldEach(c, list.Items(), interp.Nil)
}

// dirNames keeps the file system's order, as Ruby does. That includes where "." and ".." stand.
func dirNames(c *call, path string, withDots bool) ([]string, error) {
	names, err := readDirNames(locate(c, path))
	if err != nil {
		return nil, systemError(c.VM, err, "@ dir_initialize - "+path)
	}
	c.AllowItems(len(names))
	if withDots {
		return names, nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "." || name == ".." }), nil
}

func listDir(withDots bool) interp.Native {
	return func(c *call) (object, error) {
		names, err := dirNames(c, pathArg(c, 0), withDots)
		return interp.Strings(names), err
	}
}

func eachEntry(withDots bool) interp.Native {
	return func(c *call) (object, error) {
		if !c.HasBlock() {
			return enumerator(c)
		}
		names, err := dirNames(c, pathArg(c, 0), withDots)
		if err != nil {
			return nil, err
		}
		return yieldEach(c, interp.Strings(names).Items(), interp.Nil)
	}
}
