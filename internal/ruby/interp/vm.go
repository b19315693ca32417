package interp

import (
	"context"
	"fmt"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/value"
)

// Host is what a VM asks of the program that runs it.
type Host interface {
	// Find returns the file that require loads for a name or an absolute path, both ending in
	// ".rb". It returns "" if only real Ruby can say.
	Find(name string) string
	// Parse returns a file's code. It is asked at each require, even of a file that is loaded.
	Parse(path string) (*syntax.Program, error)
	// Adopt returns the object for a value that is not plain data, such as a Sensitive.
	Adopt(v value.Value) Object
}

// VM is the state of one Ruby process. It is not safe for concurrent use.
type VM struct {
	// MayRunCommands is set for facts. Other code declines before it starts a program.
	MayRunCommands bool

	ctx   context.Context
	world *World
	host  Host
	main  *Instance

	// opened holds what code has added to built-in classes, and their constants once read.
	opened  map[*Class]*members
	methods map[string][]cachedMethod
	// addedNames has those of the methods in opened.
	addedNames nameSet
	loaded     map[string]loadState
	states     []any
	imports    imports
	// stateChanges counts the changes to what outlives a call.
	stateChanges, mutations, patches int
	// globals are the code's own global variables.
	globals    variables
	globalUses int
	// lasting holds what the files being loaded have stored for good.
	lasting []Object
	// status is $?.
	status Object
	// stack holds the arguments of the calls in progress, calls their Calls, and spareFrame a chain of
	// frames that have ended. They spare most calls any allocation.
	stack      []Object
	spareFrame *frame
	// spareBlock is a block whose call has ended, and that no code holds.
	spareBlock *Proc
	// sites remembers the method or constant that was last found at a place in the code. definitions
	// counts the changes that could make any of that untrue.
	sites       *[siteCount]siteCache
	definitions int
	deleting    deleteStreak
	// warmUp is how many times code runs before it is prepared.
	warmUp int
	calls  []*Call
	growth limit.Growth
	spent  budget
	codePosition
}

// codePosition is where a VM is in its code. An attempt that is abandoned goes back to the one before.
type codePosition struct {
	frame *frame
	at    syntax.Offset
	// depth counts calls, and expressions the nodes that are being evaluated.
	depth, expressions int
	// natives counts the calls in VM.calls that are in use, and attempts those of Attempt.
	natives, attempts int
	// loading is set while a file's own statements run.
	loading bool
	// rescues counts the bodies with a rescue clause that are running.
	rescues int
	// rescued is $!.
	rescued *Exception
	// catching lists the tags that a throw may name.
	catching []Object
}

// budget is what the outermost attempt has used.
type budget struct {
	steps, bytes int
	// nextLook is the number of steps at which the limit and the context are next looked at.
	nextLook uint
	// deepest is the limit on recursion, as it was at the last look.
	deepest int
}

// New returns a VM that has run nothing.
func New(ctx context.Context, world *World, host Host) *VM {
	return &VM{
		ctx: ctx, world: world, host: host, main: NewInstance(ObjectClass), status: Nil, sites: new([siteCount]siteCache),
		opened: map[*Class]*members{}, methods: map[string][]cachedMethod{}, loaded: map[string]loadState{}, warmUp: usualWarmUp,
		codePosition: codePosition{catching: make([]Object, 0, 4)},
	}
}

// Host returns the Host that the VM was made with.
func (vm *VM) Host() Host { return vm.host }

// File returns the name of the source that is being evaluated, or "".
func (vm *VM) File() string {
	if vm.frame == nil {
		return ""
	}
	return vm.frame.program.Source.Name
}

// IsRescuing reports whether any code of the present attempt has a rescue clause in force.
func (vm *VM) IsRescuing() bool { return vm.rescues > 0 }

// Context returns the context that ends what the VM waits for.
func (vm *VM) Context() context.Context { return vm.ctx }

// StateOf returns the one T of a VM, in which a library keeps what Ruby has for each process.
func StateOf[T any](vm *VM) *T {
	for _, state := range vm.states {
		if found, isWanted := state.(*T); isWanted {
			return found
		}
	}
	made := new(T)
	vm.states = append(vm.states, made)
	return made
}

// Attempt is the only way into a VM. It returns a *Declined, a *Stopped, or the error of run. Attempts may nest.
func (vm *VM) Attempt(run func() error) (err error) {
	outer, height := vm.codePosition, len(vm.stack)
	if vm.attempts == 0 {
		vm.spent = budget{}
	}
	defer vm.imports.begin(vm.attempts > 0)()
	vm.attempts++
	vm.frame, vm.loading, vm.rescues, vm.rescued = nil, false, 0, nil
	vm.catching = vm.catching[len(vm.catching):]
	defer func() {
		switch ended := recover().(type) {
		case nil:
		case *Declined:
			if ended.Pos.IsZero() {
				ended.Pos = vm.Position()
			}
			err = ended
		case *Stopped:
			ended.Pos = vm.Position()
			err = ended
		default:
			// Whatever else went wrong here, real Ruby can still give the right result.
			err = &Declined{Pos: vm.Position(), Reason: fmt.Sprintf("%s (%v)", Fault, ended)}
		}
		vm.codePosition, vm.stack = outer, vm.stack[:height]
	}()
	return run()
}

// Fault begins the reason of a decline that a bug in Go code caused. Tests look for it.
const Fault = "what bunraku's Ruby failed at"

// Position returns the place in Ruby code that is being evaluated.
func (vm *VM) Position() diag.Pos {
	if vm.frame == nil {
		return diag.Pos{}
	}
	return diag.Pos{Source: vm.frame.program.Source, Line: vm.frame.program.Line(vm.at)}
}

// SetMatch sets $~ in the calling code. The match may be Go's nil.
func (vm *VM) SetMatch(m *MatchData) {
	if vm.frame != nil {
		vm.frame.home.match = m
	}
}

// LastMatch returns $~, or Go's nil.
func (vm *VM) LastMatch() *MatchData {
	if vm.frame == nil {
		return nil
	}
	return vm.frame.home.match
}

// Status returns $?.
func (vm *VM) Status() Object { return vm.status }

// SetStatus sets $?.
func (vm *VM) SetStatus(status Object) { vm.status = status }

// Modify comes before any change to an object.
func (vm *VM) Modify(v Mutable) { vm.modify(v.header(), v) }

// modify is Modify for a caller that has the header at hand. Most objects have nothing to note.
func (vm *VM) modify(h *Header, v Object) {
	if *h != (Header{}) {
		vm.noteChange(h, v)
	}
}

func (vm *VM) noteChange(h *Header, v Object) {
	if h.frozen {
		Decline("a change to %s that is frozen", describe(v))
	}
	if h.imported {
		vm.imports.changes++
	}
	if h.kept {
		vm.mutate()
	}
}

// interruptInterval is how many steps pass between two looks at the context.
const interruptInterval = 1 << 12

// Spend counts steps. A loop in Go that calls no block, and whose length the code chooses, spends one each round.
func (vm *VM) Spend(steps int) {
	vm.spent.steps += steps
	if uint(vm.spent.steps) >= vm.spent.nextLook {
		vm.look()
	}
}

func (vm *VM) look() {
	vm.spent.deepest = limit.Recursion.Value()
	if vm.depth > vm.spent.deepest {
		stopRecursion()
	}
	if limit.Steps.Passed(vm.spent.steps) || vm.spent.steps < 0 {
		stop("takes too many steps", limit.Steps)
	}
	if vm.ctx.Err() != nil {
		panic(&Stopped{Err: context.Cause(vm.ctx)})
	}
	vm.spent.nextLook = uint(min(vm.spent.steps+interruptInterval, limit.Steps.Value()+1))
}

// Enter counts one level of recursion, as into a nested array. Leave undoes it; it need not be deferred.
func (vm *VM) Enter() {
	vm.depth++
	vm.spent.steps++
	if vm.depth > vm.spent.deepest || uint(vm.spent.steps) >= vm.spent.nextLook {
		vm.look()
	}
}

// Leave ends what Enter began.
func (vm *VM) Leave() { vm.depth-- }

// AllowBytes is asked before a string is made whose length the code chooses.
func (vm *VM) AllowBytes(n int) {
	vm.checkLength(n)
	vm.allocate(n)
}

// AllowItems is asked before an array is made whose length the code chooses.
func (vm *VM) AllowItems(n int) {
	vm.checkCount(n)
	vm.allocate(n * limit.ItemSize)
}

func (vm *VM) checkLength(n int) {
	if n < 0 || limit.Size.Passed(n) {
		stop("makes too long a string", limit.Size)
	}
}

func (vm *VM) checkCount(n int) {
	if n < 0 || n > limit.Size.Value()/limit.ItemSize {
		stop("makes too large an array", limit.Size)
	}
}

// bytesPerStep is how much of what code builds counts as one step. It bounds
// the time of a loop that copies large values.
const bytesPerStep = 4096

func (vm *VM) allocate(bytes int) {
	if vm.growth.Due(bytes) && vm.growth.Passed(bytes) {
		stop("holds too much memory", limit.Memory)
	}
	vm.spent.bytes += bytes
	if vm.spent.bytes >= bytesPerStep {
		vm.Spend(vm.spent.bytes / bytesPerStep)
		vm.spent.bytes %= bytesPerStep
	}
}
