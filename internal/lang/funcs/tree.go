package funcs

import (
	"errors"
	"fmt"
	"slices"

	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

func treeFunctions() []*fn.Func {
	const params = "Variant[Iterator, Array, Hash, Object] tree, Struct[{container_type => Optional[Type], " +
		"include_root => Optional[Boolean], include_containers => Optional[Boolean], include_values => Optional[Boolean], " +
		"order => Optional[Enum[depth_first, breadth_first]], include_refs => Optional[Boolean]}] options?"
	return []*fn.Func{fn.New("tree_each",
		fn.Sig(params+", &2", looping(true, treeEach)), fn.Sig(params+", &1", looping(false, treeEach)),
		fn.Sig(params, looping(false, treeEach)))}
}

// treeWalk lists a tree's nodes as [path, value].
type treeWalk struct {
	containerType      *datatype.Type
	containers, values bool
	breadthFirst       bool
	references         bool
	queue              []branch
	found              value.Array
}

type branch struct {
	path value.Array
	node value.Value
}

func treeEach(l loop) (value.Value, error) {
	nodes, err := treeNodes(l.Args[0], l.Hash(1))
	if err != nil || l.Block == nil {
		return iterator(nodes), err
	}
	for _, node := range nodes {
		args := node.(value.Array)
		if !l.keyed {
			args = args[1:]
		}
		if _, err := l.Block.Call(args...); err != nil {
			return l.Args[0], unlessBreak(err)
		}
	}
	return l.Args[0], nil
}

func treeNodes(root value.Value, options *value.Hash) (value.Array, error) {
	option := func(name string) value.Value { v, _ := options.Field(name); return v }
	on := func(name string) bool { return option(name) != value.Bool(false) }
	w := &treeWalk{
		containerType: datatype.MustParse("Variant[Array, Hash, Object]"),
		containers:    on("include_containers"), values: on("include_values"),
		breadthFirst: option("order") == value.String("breadth_first"),
		references:   value.Truthy(option("include_refs")),
	}
	if given, ok := datatype.AsType(option("container_type")); ok {
		if fits, _ := datatype.Assignable(w.containerType, given); !fits {
			return nil, fmt.Errorf("Only Array, Hash, and Object types can be used as container types. Got %s", given)
		}
		w.containerType = given
	}
	if !w.containers && !w.values {
		return nil, errors.New("Options 'include_containers' and 'include_values' cannot both be false")
	}
	if fits, _ := datatype.Instance(w.containerType, root); !fits {
		return nil, fmt.Errorf("tree_each(): the root of the tree must be a container, which is a %s", w.containerType)
	}
	if w.containers && on("include_root") {
		w.found = value.Array{value.Array{value.Array{}, root}}
	}
	w.queue = []branch{{node: root}}
	for i := 0; i < len(w.queue); i++ {
		if err := w.visit(w.queue[i]); err != nil {
			return nil, err
		}
	}
	return w.found, nil
}

func (w *treeWalk) visit(b branch) error {
	if b.node.Kind() == value.KindObject || b.node.Kind() == value.KindDeferred {
		b.node = datatype.Attributes(b.node, w.references)
	}
	for e := range elements(b.node) {
		child := branch{path: append(slices.Clip(b.path), e.place()), node: e.value}
		isContainer, err := datatype.Instance(w.containerType, e.value)
		// Going breadth first, Puppet gives the values even if asked not to.
		if isContainer && w.containers || !isContainer && (w.values || w.breadthFirst) {
			w.found = append(w.found, value.Array{child.path, e.value})
		}
		if isContainer && w.breadthFirst {
			w.queue = append(w.queue, child)
		} else if isContainer {
			err = w.visit(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
