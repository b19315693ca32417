package main

// These cases add to the machine's own files, and take that back afterwards.

const (
	hostKey = "AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	// dpkgEntry is an installed package that has no files.
	dpkgEntry = "Package: bench%d\nStatus: install ok installed\nMaintainer: none\nArchitecture: all\nVersion: 1.0\nDescription: none\n"
)

// addUsers adds the users bench1 to benchN, each with a group of that name.
func (s *scene) addUsers(n int) {
	s.extend("/etc/passwd", repeated(n, "bench%[1]d:x:1%06[1]d:1%06[1]d:User %[1]d:/nonexistent:/bin/sh"))
	s.extend("/etc/shadow", repeated(n, "bench%d:!:19000:0:99999:7:::"))
	s.extend("/etc/group", repeated(n, "bench%[1]d:x:1%06[1]d:bench%[1]d"))
}

// recordType is a type whose resources are the records of one file.
type recordType struct {
	name string
	// declaration and record are formats that take a number.
	declaration, record, file string
}

func recordTypes() []recordType {
	return []recordType{
		{"host", `host { 'h%[1]d.example': ip => '10.0.0.1' }`, "10.0.0.1\th%d.example", "/etc/hosts"},
		{"mailalias", `mailalias { 'a%d': recipient => 'root' }`, "a%d: root", "/etc/aliases"},
		{"sshkey", `sshkey { 'h%d.example': type => 'ssh-ed25519', key => '` + hostKey + `' }`,
			"h%d.example ssh-ed25519 " + hostKey, "/etc/ssh/ssh_known_hosts"},
		{"ssh_authorized_key", `ssh_authorized_key { 'k%[1]d': user => 'root', type => 'ssh-ed25519', key => '` + hostKey + `%[1]d' }`,
			"ssh-ed25519 " + hostKey + "%[1]d k%[1]d", "/root/.ssh/authorized_keys"},
		{"mount", `mount { '/mnt/m%d': ensure => defined, device => 'tmpfs', fstype => 'tmpfs', options => 'noauto' }`,
			"tmpfs\t/mnt/m%d\ttmpfs\tnoauto\t0\t0", "/etc/fstab"},
		{"cron", `cron { 'j%[1]d': command => '/bin/true %[1]d', user => 'root', hour => 3 }`,
			"# Puppet Name: j%[1]d\n* 3 * * * /bin/true %[1]d", "/var/spool/cron/crontabs/root"},
		{"yumrepo", `yumrepo { 'r%d': baseurl => 'https://repo.example/', target => '/etc/yum.repos.d/bench.repo' }`, "[r%d]\nbaseurl=https://repo.example/", "/etc/yum.repos.d/bench.repo"},
	}
}

func (t recordType) cases() []growthCase {
	cases := []growthCase{
		{t.name, 1000, func(s *scene, n int) {
			s.extend(t.file, repeated(n, t.record))
			s.manifest(repeated(n, t.declaration))
		}},
		{t.name + ", added", 100, func(s *scene, n int) {
			s.extend(t.file, "")
			s.manifest(repeated(n, t.declaration))
			s.timeChanges(func() { s.check(write(t.file, "")) })
		}},
		{t.name + ", with purging", 1000, func(s *scene, n int) {
			s.extend(t.file, repeated(n, t.record))
			s.manifest(repeated(n/2, t.declaration) + "resources { '" + t.name + "': purge => true, noop => true }")
		}},
	}
	// Authorized keys are listed only for the users that a catalog names.
	if t.name == "ssh_authorized_key" {
		return cases[:2]
	}
	return append(cases, growthCase{"resource " + t.name, 1000, func(s *scene, n int) {
		s.extend(t.file, repeated(n, t.record))
		s.time(0, "resource", t.name)
	}})
}

func systemCases() []growthCase {
	withUsers := func(declaration string) func(*scene, int) {
		return func(s *scene, n int) {
			s.addUsers(n)
			s.manifest(repeated(n, declaration))
		}
	}
	listUsers := func(typeName string) func(*scene, int) {
		return func(s *scene, n int) {
			s.addUsers(n)
			s.time(0, "resource", typeName)
		}
	}
	const user = `user { 'bench%[1]d': ensure => present, gid => 'bench%[1]d', groups => ['bench%[1]d'], comment => 'User %[1]d', password => '!' }`
	cases := []growthCase{
		{"user", 1000, withUsers(user)},
		{"user, absent", 100, withUsers(`user { 'gone%d': ensure => absent }`)},
		{"user, with purge_ssh_keys", 300, withUsers(`user { 'bench%[1]d': ensure => present, purge_ssh_keys => "${out}/keys%[1]d" }`)},
		{"user, between commands", 100, withUsers(user + ` exec { '/bin/false %[1]d': unless => '/bin/true' }`)},
		{"group", 1000, withUsers(`group { 'bench%[1]d': ensure => present, gid => 1%06[1]d }`)},
		{"resource user", 1000, listUsers("user")},
		{"resource group", 1000, listUsers("group")},
		{"package", 1000, func(s *scene, n int) {
			s.extend("/var/lib/dpkg/status", repeated(n, dpkgEntry))
			s.manifest(repeated(n, `package { 'bench%d': ensure => installed }`))
		}},
		{"resource package", 1000, func(s *scene, n int) {
			s.extend("/var/lib/dpkg/status", repeated(n, dpkgEntry))
			s.time(0, "resource", "package")
		}},
		{"service", 50, func(s *scene, n int) {
			s.manifest(repeated(n, `service { 's%d': ensure => running, provider => base, start => '/bin/false', status => '/bin/true' }`))
		}},
	}
	for _, t := range recordTypes() {
		cases = append(cases, t.cases()...)
	}
	return cases
}
