package settings

func serverSettings() []Definition {
	return []Definition{
		{Name: "bindaddress", Doc: "The address that the server listens on. The default is every address."},
		{Name: "database", Verbatim: true, Doc: "The server's database: a postgres:// URL, or the path of an SQLite file. The default is server/bunraku.db in vardir."},
		{Name: "autosign", Default: "$confdir/autosign.conf", Doc: "Which requests the CA signs at once: true, false, a file of names, or a program."},
		{Name: "cadir", Kind: Path, Default: "$confdir/puppetserver/ca", Doc: "A Puppet CA that the server takes over at its first start."},
		{Name: "ca_name", Default: "Puppet CA: $certname", Doc: "The name of a new CA."},
		{Name: "ca_ttl", Kind: Duration, Default: "5y", Doc: "How long a certificate that the CA signs is valid."},
		{Name: "allow_subject_alt_names", Kind: Boolean, Default: "false", Doc: "Let the CA take requests that have other names than the node's."},
		{Name: "allow_authorization_extensions", Kind: Boolean, Default: "false", Doc: "Let the CA take requests for extensions that grant access, such as pp_cli_auth."},
		{Name: "allow_dated_certnames", Kind: Boolean, Default: "false", Doc: "Let a certificate named YYYYMMDDhhmm-NAME speak for the node NAME, unless that has its own."},
		{Name: "allow_auto_renewal", Kind: Boolean, Default: "true", Doc: "Let a node renew its certificate while that is valid."},
		{Name: "trusted_oid_mapping_file", Kind: Path, Default: "$confdir/custom_trusted_oid_mapping.yaml", Doc: "A site's own names for the extensions of certificates."},
		{Name: "external_nodes", Default: "none", Doc: "The server's node classifier, with node_terminus = exec."},
		{Name: "code_settle_time", Kind: Duration, Default: "1s", Doc: "How long changed code must stay as it is before the server uses it."},
		{Name: "max_compiles", Kind: Integer, Default: "0", Doc: "How many catalogs the server compiles at once. 0 is one for each processor."},
		{Name: "max_queued_compiles", Kind: Integer, Default: "256", Doc: "How many more requests for catalogs may wait. The rest are told to retry."},
		{Name: "compile_timeout", Kind: Duration, Default: "5m", Doc: "The longest that the server spends on one catalog."},
		{Name: "max_environments", Kind: Integer, Default: "32", Doc: "How many environments the server keeps parsed, each with its own Ruby."},
		{Name: "max_request_size", Kind: Integer, Default: "67108864", Doc: "The most bytes of facts, report or backup in one request to the server."},
		{Name: "request_timeout", Kind: Duration, Default: "2m", Doc: "The longest that the server waits for a request to arrive, or for a client to read on."},
		{Name: "report_ttl", Kind: Duration, Default: "14d", Doc: "How long the server, or apply in reportdir, keeps a report. 0 keeps it."},
		{Name: "metrics_address", Doc: "HOST:PORT where the server offers /metrics, over plain HTTP. The default is nowhere."},
		{Name: "temporal_address", Doc: "HOST:PORT of the Temporal that runs the server's jobs and deployments. Without it, the server runs none."},
		{Name: "temporal_namespace", Default: "default", Doc: "The namespace in Temporal."},
		{Name: "temporal_queue", Default: "bunraku", Doc: "The task queue in Temporal. Servers and workers that share one must share a database."},
		{Name: "temporal_ca", Doc: "A PEM file of the certificates that Temporal's is checked against. This or temporal_cert turns TLS on."},
		{Name: "temporal_cert", Doc: "A PEM file of the client certificate for Temporal."},
		{Name: "temporal_key", Doc: "A PEM file of that certificate's key."},
		{Name: "log_format", Default: "text", Choices: []string{"text", "json"}, Doc: "The form of the server's log lines."},
	}
}
