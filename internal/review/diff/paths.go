package diff

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/review"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// followAbsolutePaths keeps a revision from being compiled with the working tree's
// code or data, where its files name those by absolute paths or through links.
func (s *side) followAbsolutePaths() {
	env := s.repo.Site.Environment
	env.Manifest, env.ModulePath, env.Relocate = s.inside(env.Manifest), slices.Clone(env.ModulePath), s.locate
	for i, dir := range env.ModulePath {
		env.ModulePath[i] = s.inside(dir)
	}
}

// locate is inside, but remembers: every compile asks about the same paths.
func (s *side) locate(path string) string {
	known, found := s.located.Load(path)
	if !found {
		known, _ = s.located.LoadOrStore(path, s.inside(path))
	}
	return known.(string)
}

// inside returns the checkout's path for one that leads into the working tree, and any other as it is.
func (s *side) inside(path string) string {
	if s.temp == "" || path == "" {
		return path
	}
	real := resolved(path)
	switch {
	case review.Within(real, s.temp):
		return path
	case review.Within(filepath.Clean(path), s.top) && !review.Within(path, s.temp):
		// The links on the way must be the revision's.
		return s.temp + path
	case review.Within(real, s.top):
		return s.temp + real
	}
	return path
}

// keepLinkInside points a link of the checkout at the revision's own file, if it names the working tree's.
func (s *side) keepLinkInside(link string) error {
	target, err := os.Readlink(link)
	if err != nil || !filepath.IsAbs(target) || s.inside(target) == target {
		return nil // With core.symlinks off, git writes a plain file.
	}
	return errors.Join(os.Remove(link), os.Symlink(s.inside(target), link))
}

// outside returns the working tree's path for one of the checkout.
func (s *side) outside(path string) string { return strings.TrimPrefix(path, s.temp) }

// settings moves the settings that name a part of the repository to the checkout.
func (s *side) settings(given *settings.Settings) (*settings.Settings, error) {
	flags := map[string]string{}
	for _, key := range []setting.Key{setting.ModulePath, setting.Manifest, setting.HieraConfig, setting.BaseModulePath} {
		if (key == setting.ModulePath || key == setting.Manifest) && !given.SetByFlag(key) {
			continue
		}
		paths := strings.Split(given.String(key), ":")
		for i, path := range paths {
			paths[i] = s.inside(path)
		}
		if moved := strings.Join(paths, ":"); moved != given.String(key) {
			flags[key.Setting().Name] = moved
		}
	}
	return given.With(flags)
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	real, err := filepath.EvalSymlinks(path)
	if errors.Is(err, os.ErrNotExist) && path != filepath.Dir(path) {
		return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
	} else if err != nil {
		return path
	}
	return real
}

// atHome returns a text as it would be had the side been the working tree.
func (s *side) atHome(text string) string {
	if s == nil {
		return text
	}
	for _, own := range []string{s.repo.Root, s.repo.Dir} {
		if own != s.home {
			text = strings.ReplaceAll(text, own, s.home)
		}
	}
	if s.temp != "" {
		text = strings.ReplaceAll(text, s.temp, "")
	}
	return text
}

// relative is atHome, with the repository's paths made relative to it.
func (s *side) relative(text string) string {
	if s == nil {
		return text
	}
	return strings.ReplaceAll(s.atHome(text), s.home+"/", "")
}
