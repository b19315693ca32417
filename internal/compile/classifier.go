package compile

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// Classifier is the program of an external node classifier, and its arguments. It is empty for none.
type Classifier []string

// ClassifierOf returns the classifier that some settings name.
func ClassifierOf(s *settings.Settings) (Classifier, error) {
	if s.String(setting.NodeTerminus) != "exec" {
		return nil, nil
	}
	command := strings.Fields(s.String(setting.ExternalNodes))
	if len(command) == 0 || !filepath.IsAbs(command[0]) {
		return nil, errors.New("node_terminus = exec needs the absolute path of a program in external_nodes")
	}
	return command, nil
}

// Classification is what a classifier says of a node.
type Classification struct {
	compiler.Classification
	// Environment is "" if it names none.
	Environment string
	// Classes are those without arguments.
	Classes []string
}

// Ask runs the classifier.
func (c Classifier) Ask(ctx context.Context, node string) (Classification, error) {
	output, err := host.Output(ctx, host.Command{Args: append(slices.Clone(c), node), KeepLocale: true, KeepUserEnv: true})
	if err != nil {
		return Classification{}, err
	}
	parsed, err := yaml.Parse(&diag.Source{Name: "the output of " + c[0], Text: output})
	if err != nil {
		return Classification{}, err
	}
	answer, ok := parsed.(*value.Hash)
	if !ok {
		return Classification{}, fmt.Errorf("%s did not print a YAML hash", c[0])
	}
	return ReadClassification(answer)
}

// ReadClassification reads a classifier's answer.
func ReadClassification(answer *value.Hash) (class Classification, err error) {
	for key, v := range answer.All() {
		if !value.Truthy(v) {
			continue
		}
		switch strings.TrimPrefix(key.String(), ":") {
		case "environment":
			class.Environment = v.String()
		case "parameters":
			parameters, isHash := v.(*value.Hash)
			if !isHash {
				return class, errors.New("the classifier's parameters must be a hash")
			}
			class.Parameters = parameters
		case "classes":
			if err := class.readClasses(v); err != nil {
				return class, err
			}
		}
	}
	return class, nil
}

func (c *Classification) readClasses(classes value.Value) error {
	hash, isHash := classes.(*value.Hash)
	if !isHash {
		for _, name := range value.Flatten(classes) {
			c.Classes = append(c.Classes, name.String())
		}
	}
	for name, given := range hash.All() {
		arguments, isHash := given.(*value.Hash)
		switch {
		case arguments.Len() > 0:
			c.Declared = append(c.Declared, compiler.Classified{Name: name.String(), Arguments: arguments})
		case isHash || !value.Truthy(given) || given.String() == "" || given.String() == "[]":
			c.Classes = append(c.Classes, name.String())
		default:
			return fmt.Errorf("the classifier's arguments for the class %s must be a hash", name)
		}
	}
	return nil
}

// Data returns the classes and parameters in the form that ReadClassification reads.
func (c Classification) Data() *value.Hash {
	classes := value.NewHash(len(c.Classes) + len(c.Declared))
	for _, name := range c.Classes {
		classes.SetField(name, value.Undef)
	}
	for _, declared := range c.Declared {
		classes.SetField(declared.Name, declared.Arguments)
	}
	return value.NewHash(2).SetField("classes", classes).SetField("parameters", c.Parameters.Clone())
}

// Classified returns the node with a classifier's classes and parameters.
func (n Node) Classified(class Classification) Node {
	n.Classes, n.Classification = slices.Concat(n.Classes, class.Classes), class.Classification
	return n
}
