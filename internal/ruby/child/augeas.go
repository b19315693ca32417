package child

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// To list which lens reads which files, Augeas compiles every lens, each time that it is opened.
// The list is kept here, so that lib/bunraku/augeas.rb can have it compile only those that are used.

// transformsFormat is the version of transformsEntry. An entry of any other is made anew.
const transformsFormat = 1

// transformsEntry is what Augeas puts in /augeas/load for one search path.
type transformsEntry struct {
	Format int `json:"format"`
	// Sources is the digest of all that the transforms came from.
	Sources string `json:"sources"`
	// Transforms has for each its name, and then the label and the value of each child.
	Transforms [][]string `json:"transforms"`
}

// lensInput matches where a lens may read more than other lenses. Its group is a variable of the environment.
var lensInput = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^Sys\.getenv\s*\(?\s*"(\w+)"\s*\)`) })

// lensSources returns the digest of the lenses in some folders, and of the variables
// that they read. It is "" if they read anything else, or cannot be read themselves.
func lensSources(version string, folders []string, environment *value.Hash) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", version)
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".aug" {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			text, err := os.ReadFile(path)
			variables, isAll := variablesReadBy(string(text))
			if err != nil || !isAll {
				return ""
			}
			fmt.Fprintf(sum, "%q%d", path, len(text))
			sum.Write(text)
			for _, name := range variables {
				fmt.Fprintf(sum, "%q", field(environment, name).String())
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// variablesReadBy returns those that a lens names, and whether they are all that it reads through the module Sys.
func variablesReadBy(lens string) (names []string, isAll bool) {
	for {
		at := strings.Index(lens, "Sys.")
		if at < 0 {
			return names, true
		}
		found := lensInput().FindStringSubmatch(lens[at:])
		if found == nil {
			return nil, false
		}
		names = append(names, found[1])
		lens = lens[at+len(found[0]):]
	}
}

func (r *Runtime) answerAugeas(question string, args arguments) (value.Value, error) {
	folders := args.list(0).texts()
	name := digest([]byte(strings.Join(folders, "\x00")))[:16] + ".json"
	path := filepath.Join(r.config.Settings.String(setting.VarDir), "augeas_transforms", name)
	switch question {
	case "sources":
		return value.String(lensSources(args.text(1), folders, asHash(args.at(2)))), nil
	case "transforms":
		return cachedTransforms(path, args.text(1)), nil
	case "keep":
		entry := transformsEntry{Format: transformsFormat, Sources: args.text(1)}
		for _, transform := range args.list(2) {
			entry.Transforms = append(entry.Transforms, asList(transform).texts())
		}
		writeCache(r.config.Log, path, "the transforms of Augeas", entry)
		return value.Undef, nil
	}
	return nil, unknownRequest(question)
}

// cachedTransforms returns undef if none are kept for these sources.
func cachedTransforms(path, sources string) value.Value {
	entry := readCache[transformsEntry](path)
	if entry.Format != transformsFormat || entry.Sources != sources {
		return value.Undef
	}
	transforms := make(value.Array, len(entry.Transforms))
	for i, transform := range entry.Transforms {
		transforms[i] = value.Strings(transform)
	}
	return transforms
}
