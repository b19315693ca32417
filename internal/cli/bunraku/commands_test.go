package bunraku

import "testing"

func TestACommandLineBuildsOnlyTheCommandThatItNames(t *testing.T) {
	all := Root().Commands()
	for _, command := range all {
		name, want := command.Name(), 1
		if name == "man" {
			want = len(all)
		}
		root := new(app).root([]string{name})
		found, _, err := root.Find([]string{name})
		if err != nil || found.Name() != name || len(root.Commands()) != want {
			t.Errorf("%s found %s among %d commands: %v", name, found.Name(), len(root.Commands()), err)
		}
	}
	for _, args := range [][]string{{"help", "apply"}, {"aply"}, {"--debug", "apply"}, {"__complete", "a"}} {
		if built := len(new(app).root(args).Commands()); built != len(all) {
			t.Errorf("%v built %d commands of %d", args, built, len(all))
		}
	}
}
