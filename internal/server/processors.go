package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"

	"bunraku/internal/server/api"
	"bunraku/internal/server/reports"
	"bunraku/internal/server/store"
	"bunraku/internal/settings/setting"
)

// ownCertificate returns the server's current certificate.
type ownCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)

// addProcessors reads the setting reports. Storing is part of a report's request, and so is not among them.
func (s *Server) addProcessors(own ownCertificate) error {
	s.Processors = reports.New(s.Store, s.Log)
	for _, name := range s.Settings.List(setting.Reports) {
		switch name {
		case "none", "store":
		case "puppetdb":
			if s.Queries.PuppetDB != nil {
				s.Processors.Add(name, func() reports.Processor { return reports.Func(s.submitReport) })
			}
		case "log":
			s.Processors.AddLog()
		case "http":
			web, err := s.webClient(own)
			if err != nil {
				return err
			}
			s.Processors.Add(name, func() reports.Processor { return reports.HTTP(web, s.Settings.String(setting.ReportURL)) })
		default:
			ruby, err := reports.NewRuby(name, s.Settings, s.Environments, api.Engine(s.Log.With("processor", name)))
			if err != nil {
				return err
			}
			// Its module may be deployed later, and no catalog should wait for that.
			if err := ruby.Check(); err != nil {
				s.Log.Warn("reports will wait for a processor", "error", err)
			}
			s.Processors.Add(name, ruby.NewProcessor)
		}
	}
	return nil
}

func (s *Server) submitReport(ctx context.Context, d store.Delivery) error {
	return s.Queries.PuppetDB.SubmitReport(ctx, d.Body, d.Received)
}

// webClient trusts the fleet's CA as well as the system's, and shows the server's certificate, as Puppet Server does.
func (s *Server) webClient(own ownCertificate) (*http.Client, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	roots.AppendCertsFromPEM([]byte(s.CA.Chain()))
	options := s.Settings.DownloadOptions()
	if options.TrustStore != "" {
		more, err := os.ReadFile(options.TrustStore)
		if err != nil {
			return nil, err
		}
		roots.AppendCertsFromPEM(more)
	}
	config := &tls.Config{RootCAs: roots, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own(nil) }}
	return &http.Client{Transport: options.Transport(config)}, nil
}
