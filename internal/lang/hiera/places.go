package hiera

import (
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
)

// Places returns the folders and files beneath which a hiera.yaml finds the data of
// any node of an environment. They need not exist. A faulty hiera.yaml has none.
func Places(source *diag.Source, codedir, environment string) []string {
	c, err := parseConfig(source, codedir)
	if err != nil {
		return nil
	}
	var known []string
	for _, variable := range []string{"environment", "::environment", "server_facts.environment", "::server_facts.environment"} {
		known = append(known, "%{"+variable+"}", environment)
	}
	fill := strings.NewReplacer(known...).Replace
	var places []string
	for _, l := range slices.Concat(c.levels, c.defaultLevels) {
		dir := beneath(c.dir, fill(l.datadir))
		fixedDir := fixedPart(dir)
		places = append(places, fixedDir)
		if l.locator == "uris" {
			continue
		}
		for _, template := range l.templates {
			path := fixedPart(beneath(dir, strings.TrimSuffix(fill(template), l.extension)+l.extension))
			if !strings.HasPrefix(path, fixedDir+"/") {
				places = append(places, path)
			}
		}
	}
	slices.Sort(places)
	return slices.DeleteFunc(slices.Compact(places), func(place string) bool { return place == "/" })
}

// fixedPart returns a path as an absolute one, up to the folder in which it begins to vary.
func fixedPart(path string) string {
	varies := strings.IndexAny(path, "{*?[")
	if varies >= 0 {
		path = filepath.Dir(path[:varies] + "x")
	}
	absolute, _ := filepath.Abs(path) // Without a working folder, a lookup cannot read it either.
	return absolute
}
