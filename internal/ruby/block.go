package ruby

import "bunraku/internal/value/datatype"

// CallableType returns the type of a block, whose parameters take anything.
func CallableType(b Block) *datatype.Type {
	fewest, most := b.Arity()
	anything, _ := datatype.Core("Any")
	params := make([]datatype.Param, b.Parameters())
	for i := range params {
		params[i] = datatype.Param{Type: anything, Optional: i >= fewest, Rest: most < 0 && i == len(params)-1}
	}
	return datatype.CallableOf(params, nil)
}
