// Package calltest holds the tests that call functions, built in or from real
// modules, and compare what they give without Ruby with what Puppet gives.
package calltest
