package main

import (
	"fmt"
	"strconv"
	"strings"
)

// idleExec is the start of a resource that has nothing to do.
const idleExec = `exec { 'e%[1]d': command => '/bin/true', refreshonly => true`

func chain(n int) string {
	return repeated(n, idleExec+" }") + fmt.Sprintf(`Integer[2, %d].each |$i| { Exec["e${$i - 1}"] -> Exec["e${i}"] }`, n) + "\n"
}

func graphCases() []growthCase {
	return []growthCase{
		{"A chain of dependencies", 2000, func(s *scene, n int) { s.manifest(chain(n)) }},
		{"A chain behind a failure", 2000, func(s *scene, n int) {
			s.manifest(chain(n) + `file { "${out}/no/such": content => '', before => Exec['e1'] }`)
			s.time(failed, s.apply()...)
		}},
		{"Many failures before a class", 300, func(s *scene, n int) {
			s.manifest(repeated(n, `file { "${out}/no/such%d": content => '', before => Class['a'] }`) +
				"class a {\n" + repeated(n, idleExec+" }") + "}\ninclude a")
			s.time(failed, s.apply()...)
		}},
		{"One class before another", 2000, func(s *scene, n int) {
			half := repeated(n/2, idleExec+" }")
			s.manifest("class a {\n" + half + "}\nclass b {\n" + strings.ReplaceAll(half, "'e", "'f") + "}\ninclude a, b\nClass['a'] -> Class['b']")
		}},
		{"Collectors, one for ten resources", 2000, func(s *scene, n int) {
			virtual := "@" + idleExec + fmt.Sprintf(`, tag => "t${%%[1]d %%%% %d + 1}" }`, n/10)
			s.manifest(repeated(n, virtual) + repeated(n/10, `Exec <| tag == 't%d' |>`))
		}},
		{"notify, each refreshing one exec", 1000, func(s *scene, n int) {
			s.manifest(repeated(1, idleExec+" }") + repeated(n, `notify { 'n%d': notify => Exec['e1'] }`))
			s.time(changed, s.apply()...)
		}},
		{"notify, each with a secret", 1000, func(s *scene, n int) {
			s.manifest(repeated(n, `notify { 'n%[1]d': message => Sensitive('secret number %[1]d') }`))
			s.time(changed, s.apply()...)
		}},
		{"schedule", 1000, func(s *scene, n int) {
			s.manifest(repeated(n, `schedule { 's%[1]d': period => daily }`+idleExec+`, schedule => 's%[1]d' }`))
		}},
		{"exec with creates", 2000, func(s *scene, n int) { s.manifest(repeated(n, `exec { '/bin/false %d': creates => $out }`)) }},
		{"exec with unless", 50, func(s *scene, n int) { s.manifest(repeated(n, `exec { '/bin/false %d': unless => '/bin/true' }`)) }},
		{"Late Deferred values", 1000, func(s *scene, n int) {
			s.manifest(repeated(n, `exec { '/bin/false %d': creates => Deferred('join', [[$out]]) }`))
			s.time(unchanged, s.apply("--no-preprocess_deferred")...)
		}},
		{"Hiera keys", 5000, func(s *scene, n int) {
			s.write("conf/hiera.yaml", "version: 5\nhierarchy: [{name: common, path: common.yaml}]\n")
			s.write("conf/data/common.yaml", repeated(n, "key%[1]d: %[1]d"))
			s.manifest(repeated(n, `assert_type(Integer, lookup('key%d'))`))
		}},
	}
}

// layOutFiles writes what the manifest of files asks for.
func (s *scene) layOutFiles(n int) {
	for i := 1; i <= n; i++ {
		s.write("out/file"+strconv.Itoa(i), fmt.Sprintf("setting = %d\n", i))
	}
}

func fileCases() []growthCase {
	return []growthCase{
		{"file", 1000, func(s *scene, n int) {
			s.layOutFiles(n)
			s.manifest(files(n))
		}},
		{"file, created", 200, func(s *scene, n int) {
			s.manifest(files(n))
			s.timeChanges(s.emptyOut)
		}},
		{"file, created with a secret each", 200, func(s *scene, n int) {
			s.manifest(repeated(n, `file { "${out}/file%[1]d": content => Sensitive('secret number %[1]d') }`))
			s.timeChanges(s.emptyOut)
		}},
		{"file, owned by one of as many users", 500, func(s *scene, n int) {
			s.addUsers(n)
			s.manifest(repeated(n, `file { "${out}/%[1]d": ensure => directory, owner => 'bench%[1]d', group => 'bench%[1]d' }`))
			s.run(changed, s.apply()...)
		}},
		{"file with recurse", 1000, func(s *scene, n int) {
			s.layOutFiles(n)
			s.manifest(`file { $out: recurse => true, mode => '0644', max_files => -1 }`)
		}},
		{"file with a folder as its source", 500, func(s *scene, n int) {
			s.layOutFiles(n)
			s.manifest(`file { "${out}.copy": recurse => true, source => $out, max_files => -1 }`)
			s.run(changed, s.apply()...)
		}},
		{"file, in a purged folder", 1000, func(s *scene, n int) {
			s.layOutFiles(n)
			s.manifest(files(n) + `file { $out: recurse => true, purge => true, max_files => -1 }`)
		}},
		{"file, purged", 200, func(s *scene, n int) {
			s.manifest(`file { $out: recurse => true, purge => true, max_files => -1 }`)
			s.timeChanges(func() { s.layOutFiles(n) })
		}},
		{"file, purged folders", 300, func(s *scene, n int) {
			s.manifest(repeated(n, `file { "${out}/%[1]d": ensure => directory, recurse => true, purge => true; "${out}/%[1]d/kept": ensure => directory }`))
			s.run(changed, s.apply()...)
		}},
		{"tidy", 200, func(s *scene, n int) {
			s.manifest(`tidy { $out: recurse => true, matches => 'file*' }`)
			s.timeChanges(func() { s.layOutFiles(n) })
		}},
		{"config_template", 200, func(s *scene, n int) {
			s.manifest(repeated(n, `config_template { "${out}/%[1]d.conf": content => "[a]\nb = 1\n", config_type => ini, config_overrides => { a => { c => %[1]d } } }`))
			s.run(changed, s.apply()...)
		}},
	}
}

const (
	plainLine   = `file_line { 'l%[1]d': path => "${out}/conf", line => 'key%[1]d = %[1]d'`
	settingLine = "key%[1]d = %[1]d"
)

func editCases() []growthCase {
	lines := func(declaration string) func(*scene, int) {
		return func(s *scene, n int) {
			s.modules("stdlib")
			s.write("out/conf", repeated(n, settingLine))
			s.manifest(repeated(n, declaration))
		}
	}
	return []growthCase{
		{"file_line", 1000, lines(plainLine + " }")},
		{"file_line with match", 1000, lines(plainLine + `, match => '^key%[1]d\s*=' }`)},
		{"file_line, absent by match", 1000, lines(`file_line { 'l%[1]d': ensure => absent, path => "${out}/conf", match => '^old%[1]d\s*=', match_for_absence => true }`)},
		{"file_line, added", 200, func(s *scene, n int) {
			lines(plainLine+`, match => '^key%[1]d\s*=' }`)(s, n)
			s.timeChanges(func() { s.write("out/conf", "") })
		}},
		{"ini_setting", 1000, func(s *scene, n int) {
			s.modules("stdlib", "inifile")
			s.write("out/app.ini", "[main]\n"+repeated(n, settingLine))
			s.manifest(iniSettings(n))
		}},
		{"ini_setting, added", 200, func(s *scene, n int) {
			s.modules("stdlib", "inifile")
			s.manifest(iniSettings(n))
			s.timeChanges(s.emptyOut)
		}},
		{"ini_subsetting", 1000, func(s *scene, n int) {
			s.modules("stdlib", "inifile")
			s.write("out/app.ini", "[main]\n"+repeated(n, "key%d = -Xmx1g"))
			s.manifest(repeated(n, `ini_subsetting { 's%[1]d': path => "${out}/app.ini", section => 'main', setting => 'key%[1]d', subsetting => '-Xmx', value => '1g' }`))
		}},
		{"concat, fragments of one file", 1000, func(s *scene, n int) {
			s.modules("stdlib", "concat")
			s.write("out/whole", repeated(n, "%d"))
			s.manifest(`concat { "${out}/whole": order => numeric }` +
				repeated(n, `concat::fragment { 'f%[1]d': target => "${out}/whole", content => "%[1]d\n", order => %[1]d }`))
		}},
		{"concat, files", 300, func(s *scene, n int) {
			s.modules("stdlib", "concat")
			s.layOutFiles(n)
			s.manifest(repeated(n, `concat { "${out}/file%[1]d": } concat::fragment { 'f%[1]d': target => "${out}/file%[1]d", content => "setting = %[1]d\n" }`))
		}},
	}
}

// rubyType is a module's type whose provider knows what it prefetched.
const rubyType = `Puppet::Type.newtype(:locker) do
  ensurable
  newparam(:name)
  newproperty(:code)
  autorequire(:file) { '/etc' }
end
Puppet::Type.type(:locker).provide(:plain) do
  mk_resource_methods
  def self.prefetch(all) = all.each_value { |one| one.provider = new(ensure: :present, code: '1') }
  def exists? = @property_hash[:ensure] == :present
end
`

// listingType is a type of the Resource API, whose provider lists all the lines of a file.
const listingType = `Puppet::ResourceApi.register_type(name: 'lamp', desc: '', attributes: {
  ensure: { type: 'Enum[present, absent]' }, name: { type: 'String', behaviour: :namevar }, watts: { type: 'Integer' } })
class Puppet::Provider::Lamp::Lamp
  def get(_context) = File.read(File.join(__dir__, 'lamps')).split.map { |name| { name: name, ensure: 'present', watts: 40 } }
end
`

func rubyCases() []growthCase {
	lockers := func(declarations string) func(*scene, int) {
		return func(s *scene, n int) {
			s.write("modules/lockers/lib/puppet/type/locker.rb", rubyType)
			s.layOutFiles(n)
			s.manifest(repeated(n, declarations))
		}
	}
	return []growthCase{
		{"A Ruby type", 500, lockers(`locker { 'l%d': ensure => present, code => '1' }`)},
		{"A Ruby type, between files", 300, lockers(`locker { 'l%[1]d': ensure => present, code => '1' } file { "${out}/file%[1]d": mode => '0644' }`)},
		{"A type of the Resource API", 300, func(s *scene, n int) {
			s.write("modules/lamps/lib/puppet/type/lamp.rb", listingType)
			s.write("modules/lamps/lib/puppet/type/lamps", repeated(n, "l%d"))
			s.manifest(repeated(n, `lamp { 'l%d': ensure => present, watts => 40 }`))
		}},
		{"augeas, without incl", 5, func(s *scene, n int) {
			s.modules("augeas_core")
			s.write("out/etc/login.defs", repeated(n, "KEY%d 1"))
			s.manifest(repeated(n, `augeas { 'a%[1]d': root => $out, context => '/files/etc/login.defs', changes => 'set KEY%[1]d 1' }`))
		}},
		{"A Ruby type, with late Deferred values", 300, func(s *scene, n int) {
			lockers(`locker { 'l%d': ensure => present, code => Deferred('join', [['1']]) }`)(s, n)
			s.time(unchanged, s.apply("--no-preprocess_deferred")...)
		}},
	}
}

func commandCases() []growthCase {
	savePlan := func(s *scene, n int) []string {
		s.manifest(files(n))
		return []string{"apply", s.path("site.pp"), "--noop", "--show_diff", "--save-plan", s.path("plan")}
	}
	create := func(s *scene, n int) {
		s.manifest(files(n))
		s.run(changed, s.apply()...)
	}
	return []growthCase{
		{"apply --noop", 500, func(s *scene, n int) {
			s.manifest(files(n))
			s.time(0, s.apply("--noop")...)
		}},
		{"apply --graph", 1000, func(s *scene, n int) {
			s.manifest(chain(n))
			s.time(unchanged, s.apply("--graph")...)
		}},
		{"apply --save-plan", 500, func(s *scene, n int) { s.time(0, savePlan(s, n)...) }},
		{"apply --plan", 200, func(s *scene, n int) {
			s.beforeEach = func() {
				s.emptyOut()
				s.run(0, savePlan(s, n)...)
			}
			s.time(0, "apply", "--plan", s.path("plan"))
		}},
		{"plan show", 1000, func(s *scene, n int) {
			s.run(0, savePlan(s, n)...)
			s.time(0, "plan", "show", s.path("plan"))
		}},
		{"history RUN", 500, func(s *scene, n int) {
			create(s, n)
			s.time(0, "history", "1")
		}},
		{"undo", 200, func(s *scene, n int) {
			s.beforeEach = func() { create(s, n) }
			s.time(0, "undo")
		}},
		{"filebucket backup", 100, func(s *scene, n int) {
			s.layOutFiles(n)
			s.time(0, append([]string{"filebucket", "backup"}, strings.Fields(repeated(n, s.path("out/file%d")))...)...)
		}},
		{"facts, external", 2000, func(s *scene, n int) {
			s.write("modules/site/facts.d/many.txt", repeated(n, "fact%[1]d=%[1]d"))
			s.time(0, "facts")
		}},
		{"facts, in Ruby files", 100, func(s *scene, n int) {
			for i := range n {
				s.write(fmt.Sprintf("modules/site/lib/facter/f%d.rb", i), fmt.Sprintf("Facter.add(:fact%[1]d) { setcode { %[1]d } }\n", i))
			}
			s.time(0, "facts")
		}},
	}
}
