package interp

// The classes and modules that the evaluator itself needs.
var (
	KernelModule     = BuiltinModule("Kernel")
	ComparableModule = BuiltinModule("Comparable")
	EnumerableModule = BuiltinModule("Enumerable")

	BasicObjectClass = BuiltinClass("BasicObject", nil)
	ObjectClass      = BuiltinClass("Object", BasicObjectClass, KernelModule)
	ModuleClass      = BuiltinClass("Module", ObjectClass)
	ClassClass       = BuiltinClass("Class", ModuleClass)
	NilClass         = BuiltinClass("NilClass", ObjectClass)
	TrueClass        = BuiltinClass("TrueClass", ObjectClass)
	FalseClass       = BuiltinClass("FalseClass", ObjectClass)
	NumericClass     = BuiltinClass("Numeric", ObjectClass, ComparableModule)
	IntegerClass     = BuiltinClass("Integer", NumericClass)
	FloatClass       = BuiltinClass("Float", NumericClass)
	StringClass      = BuiltinClass("String", ObjectClass, ComparableModule)
	SymbolClass      = BuiltinClass("Symbol", ObjectClass, ComparableModule)
	ArrayClass       = BuiltinClass("Array", ObjectClass, EnumerableModule)
	HashClass        = BuiltinClass("Hash", ObjectClass, EnumerableModule)
	RangeClass       = BuiltinClass("Range", ObjectClass, EnumerableModule)
	RegexpClass      = BuiltinClass("Regexp", ObjectClass)
	MatchDataClass   = BuiltinClass("MatchData", ObjectClass)
	ProcClass        = BuiltinClass("Proc", ObjectClass)
	methodClass      = BuiltinClass("Method", ObjectClass)
)

// The core's exceptions.
var (
	ExceptionClass      = BuiltinClass("Exception", ObjectClass)
	ScriptError         = BuiltinClass("ScriptError", ExceptionClass)
	LoadError           = BuiltinClass("LoadError", ScriptError)
	NotImplementedError = BuiltinClass("NotImplementedError", ScriptError)
	SyntaxError         = BuiltinClass("SyntaxError", ScriptError)
	StandardError       = BuiltinClass("StandardError", ExceptionClass)
	ArgumentError       = BuiltinClass("ArgumentError", StandardError)
	EncodingError       = BuiltinClass("EncodingError", StandardError)
	IOError             = BuiltinClass("IOError", StandardError)
	EOFError            = BuiltinClass("EOFError", IOError)
	IndexError          = BuiltinClass("IndexError", StandardError)
	KeyError            = BuiltinClass("KeyError", IndexError)
	StopIteration       = BuiltinClass("StopIteration", IndexError)
	NameError           = BuiltinClass("NameError", StandardError)
	NoMethodError       = BuiltinClass("NoMethodError", NameError)
	RangeError          = BuiltinClass("RangeError", StandardError)
	FloatDomainError    = BuiltinClass("FloatDomainError", RangeError)
	RegexpError         = BuiltinClass("RegexpError", StandardError)
	RuntimeError        = BuiltinClass("RuntimeError", StandardError)
	FrozenError         = BuiltinClass("FrozenError", RuntimeError)
	SystemCallError     = BuiltinClass("SystemCallError", StandardError)
	TypeError           = BuiltinClass("TypeError", StandardError)
	ZeroDivisionError   = BuiltinClass("ZeroDivisionError", StandardError)
)

// builtins defines what every World has.
func builtins() Library {
	library := Library{Definitions: []Definition{
		{Class: BasicObjectClass, Functions: Methods{"initialize": doNothing}},
		{Class: ObjectClass, Open: true, Inheritable: true, Absent: []string{"JRUBY_VERSION", "Java", "Win32"}, Constants: map[string]Constant{
			"RUBY_VERSION": frozenText("3.1.2"),
			"RUBY_ENGINE":  frozenText("ruby"),
			"Fixnum":       func(*VM) Object { return IntegerClass },
			"Bignum":       func(*VM) Object { return IntegerClass },
		}},
		{Class: KernelModule, Methods: objectMethods(), Functions: kernelFunctions()},
		{Class: ModuleClass, Methods: moduleMethods(), ClassMethods: Methods{"new": newAnonymousModule}},
		{Class: ClassClass, Methods: classMethods(), ClassMethods: Methods{"new": newAnonymousClass}},
		{Class: ProcClass, Methods: procMethods(), ClassMethods: Methods{"new": kernelProc}},
		{Class: methodClass, Methods: boundMethodMethods()},
		{Class: ExceptionClass, Methods: exceptionMethods(), Inheritable: true, ClassMethods: Methods{"exception": newObject}},
	}}
	return library.WithClasses(
		ComparableModule, EnumerableModule, NilClass, TrueClass, FalseClass, NumericClass, IntegerClass, FloatClass,
		StringClass, SymbolClass, ArrayClass, HashClass, RangeClass, RegexpClass, MatchDataClass,
		ScriptError, LoadError, NotImplementedError, SyntaxError, StandardError, ArgumentError, EncodingError, IOError,
		EOFError, IndexError, KeyError, StopIteration, NameError, NoMethodError, RangeError, FloatDomainError,
		RegexpError, RuntimeError, FrozenError, SystemCallError, TypeError, ZeroDivisionError)
}

func frozenText(text string) Constant {
	return func(*VM) Object {
		s := NewString(text)
		s.Freeze()
		return s
	}
}
