package syntax

import "bunraku/internal/diag"

type kind uint8

const (
	tEOF   kind = iota
	tError      // the lexer's error is waiting
	tOther

	tName
	tWord // a bare word that is no valid name, such as a-b or _a
	tTypeName
	tVariable
	tNumber
	tString
	tRegexp
	tStringStart // the text before the first interpolation
	tStringMiddle
	tStringEnd
	tHeredoc

	tText // a template's text
	tRenderStart
	tRenderEnd

	tBracket   // [ directly after something, which indexes it
	tListStart // [ after a space
	tCloseBracket
	tBrace
	tSelectorBrace // { after ?
	tCloseBrace
	tParen
	tLineParen // ( first on its line, which calls nothing
	tCloseParen
	tCollect
	tCloseCollect
	tExported
	tCloseExported

	tAssign // =, += or -=
	tArrow
	tPlusArrow
	tEdge
	tOperator
	tNot
	tDot
	tPipe
	tAt // @ or @@
	tColon
	tComma
	tSemicolon
	tQuestion

	tBoolean
	// From here on, each is a keyword that may also name an attribute.
	tAnd
	tOr
	tIn
	tCase
	tClass
	tDefault
	tDefine
	tIf
	tElsif
	tElse
	tInherits
	tNode
	tUndef
	tUnless
	tFunction
	tType
	tReserved
)

type token struct {
	kind kind
	op   Op // of tOperator, tEdge, tAnd, tOr and tIn
	// end is the offset after a token that is written as it is, and else 0.
	end int32
	at  diag.Pos
	// text is as written, but without a variable's dollar, and with a string's
	// quotes and escapes resolved.
	text string
}

func (k kind) isKeyword() bool { return k >= tAnd }

func keyword(word string) (kind, Op) {
	switch word {
	case "and":
		return tAnd, OpAnd
	case "or":
		return tOr, OpOr
	case "in":
		return tIn, OpIn
	case "true", "false":
		return tBoolean, 0
	case "case":
		return tCase, 0
	case "class":
		return tClass, 0
	case "default":
		return tDefault, 0
	case "define":
		return tDefine, 0
	case "if":
		return tIf, 0
	case "elsif":
		return tElsif, 0
	case "else":
		return tElse, 0
	case "inherits":
		return tInherits, 0
	case "node":
		return tNode, 0
	case "undef":
		return tUndef, 0
	case "unless":
		return tUnless, 0
	case "function":
		return tFunction, 0
	case "type":
		return tType, 0
	case "attr", "private":
		return tReserved, 0
	}
	return tName, 0
}

type symbol struct {
	text string
	kind kind
	op   Op
}

// symbols holds the punctuation that needs no context, by its first byte and
// longest first.
var symbols = [128][]symbol{
	']': {{"]", tCloseBracket, 0}},
	')': {{")", tCloseParen, 0}},
	'.': {{".", tDot, 0}},
	',': {{",", tComma, 0}},
	';': {{";", tSemicolon, 0}},
	':': {{":", tColon, 0}},
	'?': {{"?", tQuestion, 0}},
	'@': {{"@@", tAt, 0}, {"@", tAt, 0}},
	'*': {{"*", tOperator, OpMultiply}},
	'/': {{"/", tOperator, OpDivide}},
	'%': {{"%", tOperator, OpModulo}},
	'~': {{"~>", tEdge, OpNotify}},
	'|': {{"|>>", tCloseExported, 0}, {"|>", tCloseCollect, 0}, {"|", tPipe, 0}},
	'=': {{"=>", tArrow, 0}, {"==", tOperator, OpEqual}, {"=~", tOperator, OpMatch}, {"=", tAssign, 0}},
	'+': {{"+=", tAssign, 0}, {"+>", tPlusArrow, 0}, {"+", tOperator, OpAdd}},
	'-': {{"->", tEdge, OpBefore}, {"-=", tAssign, 0}, {"-", tOperator, OpSubtract}},
	'!': {{"!=", tOperator, OpNotEqual}, {"!~", tOperator, OpNotMatch}, {"!", tNot, 0}},
	'>': {{">>", tOperator, OpShiftRight}, {">=", tOperator, OpGreaterEqual}, {">", tOperator, OpGreater}},
	'<': {
		{"<<|", tExported, 0}, {"<<", tOperator, OpShiftLeft}, {"<=", tOperator, OpLessEqual}, {"<|", tCollect, 0},
		{"<-", tEdge, OpRequire}, {"<~", tEdge, OpSubscribe}, {"<", tOperator, OpLess},
	},
}
