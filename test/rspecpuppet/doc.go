// Package rspecpuppet runs modules' specs with rspec-puppet and with `bunraku test`, and compares each example's verdict.
package rspecpuppet
