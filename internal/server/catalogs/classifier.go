package catalogs

import (
	"context"
	"errors"
	"fmt"

	"bunraku/internal/compile"
	"bunraku/internal/server/code"
	"bunraku/internal/settings/setting"
)

// Classification is where a node belongs. Its Environment is never "".
type Classification struct {
	compile.Classification
	// assigned says that the classifier chose the environment.
	assigned bool
}

// Classify asks the classifier, if there is one. Unless that names an
// environment, a node gets the one that it asks for, or the server's own if there is none such.
func (s *Service) Classify(ctx context.Context, node, requested string) (Classification, error) {
	answer, err := s.askClassifier(ctx, node)
	class := Classification{answer, answer.Environment != ""}
	if err != nil {
		return class, err
	}
	if !class.assigned {
		class.Environment = requested
	}
	err = s.environments.Check(ctx, class.Environment)
	switch {
	case !errors.Is(err, code.ErrUnknown):
		return class, err
	case class.assigned:
		return class, fmt.Errorf("Failed when searching for node %s: Could not find a directory environment named '%s'", node, class.Environment)
	}
	class.Environment = s.settings.String(setting.Environment)
	return class, nil
}

func (s *Service) askClassifier(ctx context.Context, node string) (class compile.Classification, err error) {
	if len(s.classifier) == 0 {
		return class, nil
	}
	err = s.Queue.classifiers.run(ctx, func() (err error) {
		ctx, cancel := s.limited(ctx)
		defer cancel()
		class, err = compile.Classifier(s.classifier).Ask(ctx, node)
		return stopped(ctx, err)
	})
	if err != nil {
		return class, fmt.Errorf("Failed when searching for node %s: %w", node, err)
	}
	return class, nil
}
