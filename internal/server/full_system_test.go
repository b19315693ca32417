//go:build linux && system

package server_test

import (
	"crypto/rand"
	"os"
	"strings"
	"syscall"
	"testing"

	"bunraku/internal/testenv"
)

// onSmallDisk starts a server whose vardir is a file system of its own.
func onSmallDisk(t *testing.T, flags texts) *site {
	testenv.Root(t)
	testenv.Disposable(t)
	s := newSite(t, texts{manifest: `notify { $facts['noise']: }`}, flags)
	s.must(os.Mkdir(s.dir+"/var", 0o755))
	s.must(syscall.Mount("small", s.dir+"/var", "tmpfs", 0, "size=28m"))
	t.Cleanup(func() { _ = syscall.Unmount(s.dir+"/var", syscall.MNT_DETACH) })
	s.start().ExpireReports(t.Context()) // This sets the reserve aside.
	return s
}

// noise is text that does not compress away.
func noise(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return text.String()
}

func (a *agent) reportUntilRefused() {
	for range 2000 {
		reply, text, err := a.try("PUT /puppet/v3/report/a.test"+inProd, reportOf("a.test", noise(100<<10)))
		a.site.must(err)
		if reply.StatusCode != 200 {
			a.site.expect("a report", reply.StatusCode, 503, text, []string{"disk is full"})
			return
		}
	}
	a.site.Fatal("the disk never filled")
}

func (s *site) fillDisk() {
	if os.WriteFile(s.dir+"/var/other", make([]byte, 28<<20), 0o600) == nil {
		s.Fatal("the disk did not fill")
	}
}

func (a *agent) expectRunning(running bool) {
	a.site.Helper()
	facts := `{"noise":"` + noise(400<<10) + `"}`
	if running {
		a.do("GET /status/v1/simple", "", 200, "running")
		a.catalog(facts, 200)
		return
	}
	a.catalog(facts, 503, "disk is full")
	reply, text, err := a.try("GET /status/v1/simple", "")
	a.site.must(err)
	a.site.expect("the status", reply.StatusCode, 503, text, []string{"error"})
}

func TestSystemAServerFullOfReportsSaysSoAndRecovers(t *testing.T) {
	for name, flags := range map[string]texts{"stored": nil, "waiting for a processor": {"reports": "missing"}} {
		t.Run(name, func(t *testing.T) {
			s := onSmallDisk(t, flags)
			a := s.enrol("a.test")
			for range 2 {
				a.reportUntilRefused()
				s.fillDisk()
				a.expectRunning(false)
				s.command("report expire --before 0s", 0, "Deleted")
				a.expectRunning(true)
				s.must(os.Remove(s.dir + "/var/other"))
			}
		})
	}
}

func TestSystemAServerStartsOnAFullDiskAndExpiresItsReports(t *testing.T) {
	s := onSmallDisk(t, nil)
	a := s.enrol("a.test")
	a.reportUntilRefused()
	s.stop()
	s.fillDisk()
	s.flags["report_ttl"] = "1"
	s.start().eventually(func() bool {
		s.ExpireReports(t.Context())
		return !strings.Contains(s.command("report list", 0), "a.test")
	})
	a.expectRunning(true)
}

func TestSystemAServerRecoversWhenAnotherProgramFreesTheDisk(t *testing.T) {
	s := onSmallDisk(t, nil)
	a := s.enrol("a.test")
	s.fillDisk()
	a.reportUntilRefused()
	a.expectRunning(false)
	s.must(os.Remove(s.dir + "/var/other"))
	a.expectRunning(true)
}
