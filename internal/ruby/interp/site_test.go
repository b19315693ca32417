package interp_test

import (
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/ruby/interp/syntax"
)

func TestVMsThatShareCodeDoNotShareTheirMethods(t *testing.T) {
	parse := func(code string) *syntax.Program {
		program, err := syntax.Parse(&diag.Source{Name: "code.rb", Text: code})
		if err != nil {
			t.Fatal(err)
		}
		return program
	}
	shared := parse(`[nil, 1, "a", :b, [], {}].map { |v| v.to_s.size }.join + format("%d", 7) + (nil.extra rescue "-")`)
	for _, test := range []struct{ before, want string }{
		{"", "0111227-"},
		{"def format(*) = 'own'", "011122own-"},
		{"", "0111227-"},
		{"class NilClass; def extra = 'x'; end", "0111227x"},
		{"class NilClass; def extra = 'y'; end", "0111227y"},
		{"", "0111227-"},
	} {
		vm, got := interptest.NewVM(world()), ""
		err := vm.Attempt(func() error {
			if _, err := vm.Run(parse(test.before), nil); err != nil {
				return err
			}
			result, err := vm.Run(shared, nil)
			if err == nil {
				got = result.(*interp.String).Text()
			}
			return err
		})
		if err != nil || got != test.want {
			t.Errorf("after %q: %q, %v", test.before, got, err)
		}
	}
}
