package main

import (
	"fmt"
	"strings"
)

// repository lays out a control repository with one node, and returns its folder.
func (s *scene) repository(site, data string) string {
	s.write("repo/environment.conf", "modulepath = modules\n")
	s.write("repo/manifests/site.pp", site)
	s.write("repo/hiera.yaml", "version: 5\nhierarchy: [{name: common, path: common.yaml}]\n")
	s.write("repo/data/common.yaml", data)
	s.write("repo/spec/nodes/web.example.com.json", `{"os": {"family": "Debian"}}`)
	return s.path("repo")
}

// catalog writes one with some notify resources, each of which has a secret beside it.
func (s *scene) catalog(name string, n int, message string) string {
	resources := repeated(n, `{"type": "Notify", "title": "n%[1]d", "parameters": {"message": "`+message+` secret%[1]d"}},
		{"type": "Notify", "title": "s%[1]d", "parameters": {"message": "secret%[1]d"}, "sensitive_parameters": ["message"]},`)
	s.write(name, `{"name": "web", "resources": [`+strings.TrimRight(resources, ",\n")+`], "edges": []}`)
	return s.path(name)
}

// reviewCases has the commands that read code and change nothing.
func reviewCases() []growthCase {
	return []growthCase{
		{"check, resources", 2000, func(s *scene, n int) {
			s.time(0, "check", s.repository(repeated(n, "file { '/srv/%d': content => 'text' }"), "{}"))
		}},
		{"check, roles", 200, func(s *scene, n int) {
			for i := range n {
				s.write(fmt.Sprintf("repo/modules/role/manifests/r%d.pp", i), fmt.Sprintf("class role::r%d { notify { a: } }", i))
			}
			s.write("repo/spec/factsets/debian.json", `{"os": {"family": "Debian"}}`)
			s.time(0, "check", s.repository("", "{}"))
		}},
		{"check, warnings", 500, func(s *scene, n int) {
			s.time(0, "check", s.repository(repeated(n, "$known%[1]d = $unknown%[1]d"), repeated(n, "unused%d: 1")))
		}},
		{"diff, with a secret for each change", 1000, func(s *scene, n int) {
			s.time(changed, "diff", s.catalog("old.json", n, "old"), s.catalog("new.json", n, "new"))
		}},
		{"explain", 1000, func(s *scene, n int) {
			site := repeated(n, "notify { n%[1]d: message => lookup(key%[1]d), before => Notify[last] }") + "notify { last: }"
			s.time(0, "explain", "Notify[last]", "--node", "web.example.com", "--repo", s.repository(site, repeated(n, "key%d: 1")))
		}},
		{"template, overrides in one section", 1000, func(s *scene, n int) {
			s.write("app.conf", "[DEFAULT]\n"+repeated(n, "#key%[1]d = default\nother%[1]d = {{ 1 }}"))
			s.write("overrides.yaml", "DEFAULT:\n"+repeated(n, "  key%[1]d: 2\n  other%[1]d: [1, 2]"))
			s.time(0, "template", s.path("app.conf"), "--type", "ini", "--overrides", s.path("overrides.yaml"))
		}},
		{"blueprint validate", 300, func(s *scene, n int) {
			s.write("blueprint.yaml", "tosca_definitions_version: cloudify_dsl_1_3\nimports: [cloudify.puppet]\nnode_templates:\n"+
				repeated(n, "  host%[1]d: {type: cloudify.nodes.Compute}\n"+
					"  app%[1]d: {type: cloudify.nodes.Root, relationships: [{type: cloudify.relationships.contained_in, target: host%[1]d}]}"))
			s.time(0, "blueprint", "validate", s.path("blueprint.yaml"))
		}},
		{"module list", 200, func(s *scene, n int) {
			for i := range n {
				const metadata = `{"name": "a-m%d", "version": "1.0.0", "dependencies": [{"name": "a/m%d", "version_requirement": ">= 1"}]}`
				s.write(fmt.Sprintf("modules/m%d/metadata.json", i), fmt.Sprintf(metadata, i, i/2))
			}
			s.time(0, "module", "list")
		}},
		{"task show", 200, func(s *scene, n int) {
			for i := range n {
				s.write(fmt.Sprintf("modules/site/tasks/t%d.sh", i), "#!/bin/sh\n")
			}
			s.time(0, "task", "show")
		}},
	}
}
