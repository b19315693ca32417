// Package rubytest holds tests that apply manifests whose modules have Ruby:
// what happens when a plugin fails, what it can load, and when Ruby is started.
// What the plugin API does is recorded from Puppet, under test/conformance.
package rubytest
