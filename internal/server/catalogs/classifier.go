package catalogs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/server/code"
	"bunraku/internal/value"
	"bunraku/internal/value/yaml"
)

// Classification is where a node belongs.
type Classification struct {
	compiler.Classification
	Environment string
	// Classes are those without arguments.
	Classes []string
	// assigned says that the classifier chose the environment.
	assigned bool
}

// Classify asks the classifier, if there is one. Unless that names an
// environment, a node gets the one that it asks for, or the server's own if there is none such.
func (s *Service) Classify(ctx context.Context, node, requested string) (Classification, error) {
	class := Classification{Environment: requested}
	if len(s.classifier) > 0 {
		if err := s.Queue.classifiers.run(ctx, func() error { return s.askClassifier(ctx, node, &class) }); err != nil {
			return class, fmt.Errorf("Failed when searching for node %s: %w", node, err)
		}
	}
	err := s.environments.Check(ctx, class.Environment)
	switch {
	case !errors.Is(err, code.ErrUnknown):
		return class, err
	case class.assigned:
		return class, fmt.Errorf("Failed when searching for node %s: Could not find a directory environment named '%s'", node, class.Environment)
	}
	class.Environment = s.settings.String("environment")
	return class, nil
}

func (s *Service) askClassifier(ctx context.Context, node string, class *Classification) error {
	ctx, cancel := s.limited(ctx)
	defer cancel()
	output, err := host.Output(ctx, host.Command{Args: append(slices.Clone(s.classifier), node), KeepLocale: true, KeepUserEnv: true})
	if err != nil {
		return stopped(ctx, err)
	}
	parsed, err := yaml.Parse(&diag.Source{Name: "the output of " + s.classifier[0], Text: output})
	if err != nil {
		return err
	}
	answer, ok := parsed.(*value.Hash)
	if !ok {
		return fmt.Errorf("%s did not print a YAML hash", s.classifier[0])
	}
	for key, v := range answer.All() {
		if !value.Truthy(v) {
			continue
		}
		switch strings.TrimPrefix(key.String(), ":") {
		case "environment":
			class.Environment, class.assigned = v.String(), true
		case "parameters":
			if class.Parameters, ok = v.(*value.Hash); !ok {
				return errors.New("the classifier's parameters must be a hash")
			}
		case "classes":
			if err := class.readClasses(v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Classification) readClasses(classes value.Value) error {
	hash, isHash := classes.(*value.Hash)
	if !isHash {
		for _, name := range value.Flatten(classes) {
			c.Classes = append(c.Classes, name.String())
		}
	}
	for name, given := range hash.All() {
		switch arguments, isHash := given.(*value.Hash); {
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
