package transaction

import (
	"errors"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/value"
)

func TestADeferredThatWasPrintedNeverReachesTheMachine(t *testing.T) {
	printed := (&value.Deferred{Name: "join", Arguments: value.Array{value.String("a")}}).String()
	for text, refused := range map[string]bool{
		"token: " + printed:                              true,
		`Deferred\(\{\'name\'\ \=\>\ \'join\'`:           true,
		`t: 'Deferred({''name'' => ''join''})'`:          true,
		`{"t": {"__ptype": "Deferred", "name": "join"}}`: true,
		"t: !ruby/object\n  hash: 63\n  name: join\n":    true,
		`#<C @hash=63, @name="join", @arguments=[]>`:     true,
		"$x = Deferred('join', ['a'])":                   false,
		"Deferred: connection refused":                   false,
	} {
		for _, v := range []value.Value{value.String(text), value.NewSensitive(value.String(text))} {
			w := newWorld(t)
			err := w.try(&catalog.Catalog{Resources: []*catalog.Resource{thing("a", "color", v)}})
			if errors.Is(err, errPrintedDeferred) != refused || refused == (w.things["a"] != nil) {
				t.Errorf("%q gave %v, and made %v", text, err, w.things)
			}
		}
	}
	w := newWorld(t)
	w.apply(resourcetest.Decl("notify", "n", "message", printed))
	if w.logged(printed) == 0 {
		t.Errorf("a message was not logged: %q", w.logs)
	}
}
