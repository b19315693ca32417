package child

import "bunraku/internal/value"

// ProcessReport gives a report, as JSON, to a module's processor.
func (r *Runtime) ProcessReport(p Plugin, report []byte) error {
	_, err := r.call(p, nil, "reports.process", value.String(p.Name), value.String(report))
	return err
}
