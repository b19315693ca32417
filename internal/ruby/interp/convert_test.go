package interp_test

import (
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// lambdaIn loads the code of a lambda as a file is loaded, and returns a function that calls it as Puppet would.
func lambdaIn(t *testing.T, vm *interp.VM, code string) func(value.Value) value.Value {
	t.Helper()
	program, err := syntax.Parse(&diag.Source{Text: code})
	if err != nil {
		t.Fatal(err)
	}
	var lambda interp.Object
	attempt(t, vm, func() (err error) {
		lambda, err = vm.Setup(func() (interp.Object, error) { return vm.Run(program, nil) })
		return err
	})
	return func(argument value.Value) (result value.Value) {
		attempt(t, vm, func() error {
			object, err := vm.CallProc(lambda.(*interp.Proc), vm.Import(argument))
			if err == nil {
				result = vm.Lend(object)
			}
			return err
		})
		return result
	}
}

func attempt(t *testing.T, vm *interp.VM, run func() error) {
	t.Helper()
	if err := vm.Attempt(run); err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T) *value.Hash {
	parsed, err := json.ParseString(`{"list": [1, "a"], "inner": {"k": "v"}}`)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Hash)
}

func TestAnUnchangedArgumentComesBackAsItself(t *testing.T) {
	given := sample(t)
	got := lambdaIn(t, interptest.NewVM(world()), `->(h) { h['list'].size; h }`)(given)
	if got != value.Value(given) {
		t.Errorf("got a copy: %v", got)
	}
}

func TestAChangedArgumentReachesNeitherPuppetNorTheNextCall(t *testing.T) {
	given := sample(t)
	call := lambdaIn(t, interptest.NewVM(world()), `->(h) { h['list'] << :b; h['inner']['k'] << '!'; h }`)
	for range 2 {
		got := call(given)
		if got.String() != "{list => [1, a, b], inner => {k => v!}}" {
			t.Errorf("got %v", got)
		}
		list, _ := got.(*value.Hash).Field("list")
		if list.(value.Array)[2] != value.Symbol("b") {
			t.Errorf("the symbol became %#v", list.(value.Array)[2])
		}
	}
	if !value.Equal(given, sample(t)) {
		t.Errorf("the value became %v", given)
	}
}

func TestAnArgumentIsNotConvertedForEachCall(t *testing.T) {
	large := value.NewHash(0)
	for i := range 1000 {
		large.SetField(value.Int(i).String(), value.String("x"))
	}
	call := lambdaIn(t, interptest.NewVM(world()), `->(h) { h['7'] }`)
	allocations := testing.AllocsPerRun(20, func() { call(large) })
	if allocations > 50 {
		t.Errorf("a call makes %v allocations", allocations)
	}
}

func TestOnlyWhatALaterCallCouldSeeCountsAsState(t *testing.T) {
	for code, keeps := range map[string]bool{
		`->(h) { a = []; a << h; o = Object.new; o.instance_variable_set(:@a, a); h['list'] << 1; 1 }`: false,
		`LIST = [[]]; ->(h) { LIST.map { |a| a + [1] }.size }`:                                         false,
		`LIST = []; LIST << []; ->(h) { LIST[0] << 1; 1 }`:                                             true,
		`count = 0; ->(h) { count += 1 }`:                                                              true,
		`text = +''; ->(h) { text << 'x' }`:                                                            true,
		`MEMO = Hash.new { |all, key| all[key] = 1 }; ->(h) { MEMO[1] }`:                               true,
		`module M; def self.f = (@n = 1); end; ->(h) { M.f }`:                                          true,
		`class C; def self.f = (@@n = 1); end; ->(h) { C.f }`:                                          true,
		`class C; attr_writer :n; end; ONE = C.new; ->(h) { ONE.n = 1 }`:                               true,
		`->(h) { def later; end }`:                                                                     true,
	} {
		vm := interptest.NewVM(world())
		lambdaIn(t, vm, code)(sample(t))
		if (vm.StateChanges() > 0) != keeps {
			t.Errorf("%s made %d changes", code, vm.StateChanges())
		}
	}
}

func TestCallsWithinAFunctionThatChangedItsArgumentShareTheirConversions(t *testing.T) {
	vm, given := interptest.NewVM(world()), sample(t)
	importing := func() (object interp.Object) {
		attempt(t, vm, func() error {
			object = vm.Import(given)
			return nil
		})
		return object
	}
	attempt(t, vm, func() error {
		own := vm.Import(given).(*interp.Hash)
		own.Clear(vm)
		first, second := importing(), importing()
		if first != second || first.(*interp.Hash).Len() != given.Len() {
			t.Errorf("the calls got %p and %p", first, second)
		}
		if vm.Import(given) != interp.Object(own) {
			t.Error("the function has lost its own object")
		}
		return nil
	})
}
