package doctor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/forge/environments"
	"bunraku/internal/lang/hiera/eyaml"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/review"
	"bunraku/internal/settings/setting"
)

// declaration is a resource that a manifest declares, whether or not a node reaches it.
type declaration struct {
	typeName, provider string
	pos                diag.Pos
}

// manifest is what the survey takes from one file.
type manifest struct {
	declarations []declaration
	defines      []string
}

// survey looks at all the code, since a few compiles reach only a part of it.
func (e *exam) survey(ctx context.Context, repo *review.Repo) error {
	env := repo.Site.Environment
	paths, _ := loader.ManifestPaths(env.Manifest) // A compile reports a main manifest that cannot be read.
	for _, module := range env.Modules() {
		if repo.Module == "" || module.Name == repo.Module {
			inModule, _ := loader.ManifestPaths(module.Path("manifests")) // Not every module has any.
			paths = append(paths, inModule...)
			e.surveyPlugins(repo, module.Path("lib"))
		}
	}
	manifests := make([]manifest, len(paths))
	err := review.Each(ctx, len(paths), func(i int) error {
		manifests[i] = e.readManifest(repo, paths[i])
		return nil
	})
	if err != nil {
		return err
	}
	e.surveyDeclarations(ctx, repo, manifests)
	e.surveyData(repo)
	if path := filepath.Join(repo.Dir, "r10k.yaml"); exists(path) {
		if _, err := environments.ReadConfig(path); err != nil && !errors.Is(err, environments.ErrNoSources) {
			place, message, hint := split(err)
			e.add(&e.report.Notes, place, "'code deploy' cannot replace r10k: "+message, hint)
		}
	}
	return nil
}

// addPossible files what fails only if it is reached. Others' modules are full of branches for other systems.
func (e *exam) addPossible(repo *review.Repo, place review.Place, message, hint string) {
	place.File = repo.Shorten(place.File, "/")
	isKnown := slices.ContainsFunc(e.report.Unsupported, func(f *Finding) bool { return f.Message == message })
	switch {
	case isKnown:
	case e.node == nil && review.Within(place.File, repo.Dir) && (repo.Module != "" || repo.Owns(place.File)):
		e.add(&e.report.Doubts, place, "If a node uses this: "+message, hint)
	default:
		e.add(&e.report.Notes, place, "If a node uses this: "+message, hint)
	}
}

func (e *exam) readManifest(repo *review.Repo, path string) (found manifest) {
	source, err := loader.ReadSource(path)
	if err != nil {
		return found
	}
	program, err := syntax.Parse(source)
	if err != nil {
		// The check has reported those in the repository's own files.
		if !repo.Owns(path) {
			place, message, hint := split(err)
			e.add(&e.report.Notes, place, "If a node uses this: "+message, hint)
		}
		return found
	}
	var visit func(syntax.Node)
	visit = func(n syntax.Node) {
		switch n := n.(type) {
		case *syntax.DefineDef:
			found.defines = append(found.defines, n.Name)
		case *syntax.Resource:
			found.declarations = append(found.declarations, declarationsOf(n)...)
		}
		syntax.Children(n, visit)
	}
	visit(program.Body)
	return found
}

// declarationsOf leaves out defined types with a namespace, and a type that an expression gives.
func declarationsOf(r *syntax.Resource) []declaration {
	name, isName := r.Type.(*syntax.Name)
	if !isName || name.Text == "class" || strings.Contains(name.Text, "::") {
		return nil
	}
	var all []declaration
	for _, body := range r.Bodies {
		d := declaration{typeName: name.Text, pos: body.Pos()}
		for _, attribute := range body.Attributes {
			if constant := syntax.Constant(attribute.Value); attribute.Name == "provider" && constant != nil {
				d.provider, d.pos = constant.String(), attribute.Pos()
			}
		}
		all = append(all, d)
	}
	return all
}

func (e *exam) surveyDeclarations(ctx context.Context, repo *review.Repo, manifests []manifest) {
	ruby := repo.Site.NewHost(ctx, quiet)
	defer ruby.Close()
	defined := map[string]bool{}
	for _, m := range manifests {
		for _, name := range m.defines {
			defined[name] = true
		}
	}
	isComplete := repo.Module == "" && len(repo.Missing()) == 0
	for _, m := range manifests {
		for _, d := range m.declarations {
			support := ruby.Support(d.typeName, d.provider)
			switch {
			case !review.Within(d.pos.File(), repo.Root):
				// The modules that all environments share may be for other sites' needs. A compile shows which are used.
			case support.InRuby != nil && e.node == nil:
				e.addPlugin(*support.InRuby, false)
			case support.Refusal != "":
				e.addPossible(repo, placeOf(d.pos), support.Refusal, "")
			case isComplete && !defined[d.typeName] && !ruby.HasType(d.typeName) && repo.Owns(d.pos.File()):
				message := fmt.Sprintf("The type %s is not built in, and no module here has it", d.typeName)
				e.addPossible(repo, placeOf(d.pos), message, "If Puppet's package bundles it, install its module, or set vendormoduledir.")
			}
		}
	}
}

// surveyPlugins finds the kinds of plugin that we never load, by the folders that Puppet looks in.
func (e *exam) surveyPlugins(repo *review.Repo, lib string) {
	for _, kind := range []struct{ pattern, name string }{
		{"puppet/datatypes/*", "Data types written in Ruby"},
		{"puppet/face/*.rb", "Faces, which add commands to puppet,"},
		{"puppet/indirector/*/*.rb", "Indirector termini"},
		{"puppet/transport/*.rb", "Transports"},
		{"puppet/util/network_device/*", "Network devices"},
		{"hiera/backend/*_backend.rb", "Hiera 3 backends"},
	} {
		paths, _ := filepath.Glob(filepath.Join(lib, kind.pattern)) // The patterns are well formed.
		for _, path := range paths {
			e.addPossible(repo, review.Place{File: path}, kind.name+" are not supported", "")
		}
	}
}

// surveyData finds the values that are encrypted by a method that we lack.
func (e *exam) surveyData(repo *review.Repo) {
	for _, path := range []string{filepath.Join(repo.Root, "hiera.yaml"), e.scratch.String(setting.HieraConfig)} {
		config, err := loader.ReadSource(path)
		if err != nil {
			continue
		}
		files, _ := repo.Site.Hiera.DataFiles(config) // A compile reports a fault in it.
		for _, file := range files {
			if source, err := loader.ReadSource(file.Path); err == nil {
				e.surveySecrets(source)
			}
		}
	}
}

func (e *exam) surveySecrets(source *diag.Source) {
	_, _ = eyaml.Replace(source.Text, func(token eyaml.Token) (string, error) {
		err := eyaml.CheckMethod(token.Method)
		before := source.Text[:token.Start]
		line := before[strings.LastIndex(before, "\n")+1:]
		if err != nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			place := review.Place{File: source.Name, Line: 1 + strings.Count(before, "\n")}
			e.add(&e.report.Unsupported, place, "For eyaml, "+err.Error(), "Move the values with the real 'eyaml recrypt --change-encryption pkcs7'.")
		}
		return "", nil
	})
}
