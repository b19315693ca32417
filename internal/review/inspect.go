package review

import (

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/transaction"
)

// Inspect checks the catalog as its node would before the first change, and works out its order.
// It changes nothing, and resolves no Deferred.
func (c *Compiled) Inspect(log diag.Logger) *transaction.Inspection {
	host := c.Session.Plugins()
	known := c.repo.memo.of(host)
	heard := diag.LoggerFunc(func(e diag.Entry) {
		known.hear(e)
		log.Log(e)
	})
	run := &resource.Run{Context: c.ctx, Settings: c.repo.Site.Settings, Environment: c.repo.Site.Environment, Facts: host.Facts(), Log: heard}
	newType := func(name string) (resource.Type, error) {
		t, err := host.Type(run, name)
		return known.remembering(t, host, run), err
	}
	// The types here know nothing of Windows' paths and accounts.
	opaque := resource.FactIs(run.Facts, "os.family", "windows") || resource.FactIs(run.Facts, "kernel", "windows")
	whole := apply.WithImplied(c.Session, c.Catalog)
	return transaction.Inspect(whole, transaction.Options{Run: run, NewType: newType}, opaque)
}
