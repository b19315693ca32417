// Package syntax reads Puppet 7 manifests and EPP templates into trees.
//
//	ast.go, ast_catalog.go, operator.go  the nodes
//	walk.go, label.go                    a node's children, and its name in messages
//	token.go, lex*.go                    tokens, strings, heredocs, EPP text
//	parse*.go                            the grammar
//	scratch.go                           the memory that parses share
//	application.go                       the nodes, grammar and rules of applications
//	check*.go                            the rules that need no evaluation
//
// A tree is immutable once returned, so any number of compiles may share it.
// Each node's position is the one that Puppet reports for it, which is not
// always where the node starts: a binary operation is at its operator.
package syntax
