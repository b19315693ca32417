package reports

import (
	"context"
	"errors"
	"net/http"

	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// HTTP returns the processor http, which posts each report as Puppet's YAML.
func HTTP(web *http.Client, address string) Processor {
	return Func(func(ctx context.Context, d store.Delivery) error {
		reader := json.Reader{BigInt: func(digits string) value.Value { return value.String(digits) }}
		parsed, err := reader.Parse(&diag.Source{Text: string(d.Body)})
		data, isHash := parsed.(*value.Hash)
		if err != nil || !isHash {
			return errors.New("the report is not a JSON object that can be read")
		}
		return report.Post(ctx, web, address, report.YAMLOf(data))
	})
}
