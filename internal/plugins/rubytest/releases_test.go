package rubytest

import "testing"

func TestWhatNewerRubiesRemovedStillWorks(t *testing.T) {
	n := newNode(t, function(`[File.exists?('DIR'), Dir.exists?('DIR/none'), 1.is_a?(Fixnum), Bignum.name, ([] =~ /a/).nil?, 'a'.dup.untaint]`))
	want(t, n.apply(`notice(m::f())`), "[true, false, true, Integer, true, a]")
}
