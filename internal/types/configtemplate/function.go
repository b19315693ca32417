package configtemplate

import (
	"errors"
	"fmt"

	"bunraku/internal/catalog"
	"bunraku/internal/lang/fn"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Function returns config_template(src, options) and config_template(options).
// The options are the resource's inputs. The result is Sensitive if any is.
func Function() *fn.Func {
	return fn.New("config_template",
		fn.Sig("String[1] src, Hash[String, Any] options", func(c *fn.Call) (value.Value, error) {
			if _, twice := c.Hash(1).Field("src"); twice {
				return nil, errors.New("src is given both as an argument and as an option")
			}
			return render(c, c.Hash(1).Clone().SetField("src", c.Arg(0)))
		}),
		fn.Sig("Hash[String, Any] options", func(c *fn.Call) (value.Value, error) { return render(c, c.Hash(0)) }))
}

func render(c *fn.Call, options *value.Hash) (value.Value, error) {
	decl := &catalog.Resource{Type: "Config_template", Title: "function", Pos: c.Pos}
	for name, v := range options.All() {
		if v != value.Undef {
			decl.Set(name.String(), v)
		}
	}
	schema := &resource.Schema{Name: "config_template", Attributes: append(inputs(), resource.Attribute{Name: "name", Role: resource.Namevar})}
	r := request{
		Declaration: schema.Read(decl),
		findTemplate: func(src string) (string, error) {
			path, err := c.Invoke("find_template", value.String(src))
			if err != nil {
				return "", err
			}
			if path == value.Undef {
				return "", fmt.Errorf("Could not find template '%s'", src)
			}
			return path.String(), nil
		},
		facts: func() (value.Value, error) {
			facts, _ := c.Scope.Variable("facts")
			return facts, nil
		},
	}
	checkInputs(r.Declaration)
	text, err := r.text()
	return r.wrap(text), err
}
