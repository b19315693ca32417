// Package reviewtest runs check, diff, explain and test as a user does. Each file in testdata is a script with its input.
package reviewtest
