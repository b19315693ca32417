package main

import (
	"fmt"
	"strings"
)

// compiles returns a case that times the compile of some code. In it $n is the size, $list
// has that many names, and $map has a small hash under each of them.
func compiles(name string, size int, code string) growthCase {
	return growthCase{name, size, func(s *scene, n int) { s.timeCompile(n, code) }}
}

func (s *scene) timeCompile(n int, code string) {
	s.manifest(fmt.Sprintf("$n = %d\n", n) + `$list = Integer[1, $n].map |$i| { "name${i}" }
		$map = Hash($list.map |$name| { [$name, { 'id' => $name }] })
		` + code)
	s.write("facts.json", "{}")
	s.modules("stdlib")
	s.time(0, "compile", s.path("site.pp"), "--facts", s.path("facts.json"))
}

// languageCases has operators and functions on large values, or once for each of their items.
func languageCases() []growthCase {
	return []growthCase{
		compiles("reduce that builds a hash", 3000, `$x = $list.reduce({}) |$all, $name| { $all + { $name => 1 } }`),
		compiles("reduce that builds an array", 3000, `$x = $list.reduce([]) |$all, $name| { $all + [$name] << $name }`),
		compiles("reduce that builds a string", 3000, `$x = $list.reduce('') |$all, $name| { "${all}${name}\n" }`),
		compiles("reduce with stdlib's merge(), which copies", 150, `$x = $list.reduce({}) |$all, $name| { merge($all, { $name => 1 }) }`),
		compiles("- on arrays and hashes", 5000, `$x = [$list - $list, $map - $list]`),
		compiles("in, for each item", 3000, `$x = $list.filter |$name| { $name in $list and $name in $map }`),
		compiles("comparing collections", 5000, `$x = [$list == $list.map |$v| { $v }, $map == $map.filter |$k, $v| { true }]`),
		compiles("built-in array functions", 5000, `$x = [$list.sort, $list.unique, $list.flatten, $list.join(','), $list.slice(3),
			$list.group_by |$v| { $v[-1] }, $list.partition |$v| { $v =~ /1/ }, $list.reverse_each.step(2).map |$v| { $v }, max(*$list)]`),
		compiles("built-in hash functions", 5000, `$x = [$map.keys, $map.values, $map.tree_each.map |$v| { 1 }, $map.any |$k, $v| { false },
			$list.map |$name| { [$map.dig($name, 'id'), $map.get("${name}.id"), $map.size] }]`),
		compiles("built-in string functions", 5000, `$text = $list.join("\n")
			$x = [$text.split("\n"), $text.regsubst(/^n/, 'm', 'G'), $text.upcase, $text.match(/\d+\z/), sha256($text), String($map, '%#p')]`),
		compiles("a typed parameter, given a large hash each time", 1000, `define d (Hash[String, Hash] $all) { }
			function f(Hash[String, Hash] $all) { 1 }
			$x = $list.map |$name| { f($map) }`),
		compiles("inferring and converting types", 3000, `$x = [type($list), type($map), Array($map), $list =~ Array[Enum[*$list]]]`),
		compiles("stdlib's array functions", 3000, `$x = [delete($list, $list), difference($list, $list), intersection($list, $list),
			union($list, $list), concat($list, $list), prefix($list, 'p'), zip($list, $list), member($list, $list), grep($list, '1')]`),
		compiles("stdlib's hash functions", 3000, `$x = [deep_merge($map, $map), delete($map, $list), delete_undef_values($map),
			join_keys_to_values($map, '='), parsejson(to_json($map)), parseyaml(to_yaml($map))]`),
		compiles("a Ruby function, given a large hash for each key", 3000, `$x = $list.map |$name| { has_key($map, $name) }`),
		{"a function and a template in the child, given a large hash for each key", 100, func(s *scene, n int) {
			s.timeCompile(n, `$x = $list.map |$key| { [has_key($map, $key), inline_template('<%= @map[@key]["id"] %>')] }`)
			s.timed.args = append(s.timed.args, "--no-twins")
		}},
		compiles("templates with a loop", 5000, `$x = [inline_template('<% @map.each do |k, v| %><%= k %> <%= v["id"] %><% end %>'),
			inline_epp('<% $map.each |$k, $v| { %><%= $k %> <%= $v[id] %><% } %>')]`),
		compiles("a template that reads a large hash for each key", 2000, `$x = $list.map |$name_| { inline_template('<%= @map[@name_]["id"] %>') }`),
		compiles("create_resources and ensure_resource", 1000, `define d ($id = 1) { }
			create_resources(d, $map)
			$list.each |$name| { ensure_resource(notify, $name) }`),
		compiles("defined(), realize() and overrides", 1000, `$list.each |$name| {
			unless defined(Notify[$name]) { @notify { $name: } }
			realize(Notify[$name])
			Notify[$name] { message => 1 } }`),
		{"classes with parameters", 1000, func(s *scene, n int) {
			s.timeCompile(n, repeated(n, "class c%[1]d (String $p = 'v') { contain c%[1]d::d } class c%[1]d::d { } include c%[1]d"))
		}},
		{"node statements", 1000, func(s *scene, n int) { s.timeCompile(n, repeated(n, `node /^web%d\./ { }`)+"node default { }") }},
		{"parser validate", 5000, func(s *scene, n int) {
			s.manifest(files(n))
			s.time(0, "parser", "validate", s.path("site.pp"))
		}},
	}
}

// hieraCases has much data, and many levels of it.
func hieraCases() []growthCase {
	users := func(n int) string { return "users:\n" + repeated(n, "  name%d: {shell: sh, groups: [a]}") }
	return []growthCase{
		{"lookup('users.NAME') for each key", 2000, func(s *scene, n int) {
			s.hierarchy(2, func(int) string { return "lookup_options: {users: {merge: deep}}\n" + users(n) })
			s.timeCompile(n, `$x = Integer[1, $n - 1].map |$i| { lookup("users.name${i}") }`)
		}},
		{"lookup('users')[NAME] for each key", 2000, func(s *scene, n int) {
			s.hierarchy(1, func(int) string { return users(n) })
			s.timeCompile(n, `$x = $list.map |$name| { lookup('users')[$name] }`)
		}},
		{"lookup('users.NAME'), where each has an interpolation", 1000, func(s *scene, n int) {
			s.hierarchy(1, func(int) string { return "users:\n" + repeated(n, "  name%d: {home: '/%%{facts.unset}'}") })
			s.timeCompile(n, `$x = $list.map |$name| { lookup("users.${name}") }`)
		}},
		{"lookup('users')[NAME], merged from two levels", 2000, func(s *scene, n int) {
			s.hierarchy(2, func(int) string { return users(n) })
			s.timeCompile(n, `$x = $list.map |$name| { lookup('users', Hash, 'deep')[$name] }`)
		}},
		{"deep and unique merges over many levels", 50, func(s *scene, n int) {
			s.hierarchy(n, func(level int) string {
				names := strings.ReplaceAll(repeated(40, "    - L%d"), "L", fmt.Sprint("l", level, "_"))
				return "all:\n  names:\n" + names + fmt.Sprintf("  own%d: {a: 1}\nlist:\n", level) + names
			})
			s.timeCompile(n, `$x = [lookup('all', Hash, 'deep'), lookup('list', Array, 'unique')]`)
		}},
		{"levels of a hierarchy, for 500 keys", 30, func(s *scene, n int) {
			s.hierarchy(n, func(int) string { return "other: 1" })
			s.timeCompile(500, `$x = $list.map |$name| { lookup($name, undef, undef, 1) }`)
		}},
	}
}

// hierarchy gives Hiera some levels, each a file with the text that data returns.
func (s *scene) hierarchy(levels int, data func(level int) string) {
	config := "version: 5\ndefaults: {datadir: data, data_hash: yaml_data}\nhierarchy:\n"
	for level := range levels {
		config += fmt.Sprintf("  - {name: level%[1]d, paths: ['%%{facts.unset}/no%[1]d.yaml', %[1]d.yaml]}\n", level)
		s.write(fmt.Sprintf("conf/data/%d.yaml", level), data(level))
	}
	s.write("conf/hiera.yaml", config)
}
