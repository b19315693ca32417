package report

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"bunraku/internal/download"
)

// Post is the processor http: it sends a report in YAML to the address of the setting reporturl.
func Post(ctx context.Context, web *http.Client, address string, yaml []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(yaml))
	if err != nil {
		return errors.New("reporturl is not a valid URL") // The parser's own error quotes it, password and all.
	}
	request.Header.Set("Content-Type", "application/x-yaml")
	response, err := web.Do(request)
	shown := download.Redact(address)
	if err != nil {
		return fmt.Errorf("Unable to submit report to %s: %w", shown, cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	switch {
	case response.Request.Method != http.MethodPost:
		// Such a redirect drops the body, and often leads to a login page that answers 200.
		return fmt.Errorf("Unable to submit report to %s, which redirects to %s", shown, download.Redact(response.Request.URL.String()))
	case response.StatusCode/100 != 2:
		return fmt.Errorf("Unable to submit report to %s [%s]", shown, response.Status)
	}
	return nil
}
