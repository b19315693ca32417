//go:build glance

package glance_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bunraku/internal/testenv"
)

func (c *cloud) webServer() string {
	return c.serve(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/disk":
			http.ServeContent(w, r, "disk.img", time.Time{}, strings.NewReader(disk))
		case "/moved":
			http.Redirect(w, r, "/disk", http.StatusFound)
		case "/login":
			_, _ = io.WriteString(w, "<html>Please log in</html>")
		case "/short":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, disk)
		default:
			http.NotFound(w, r)
		}
	})
}

func TestCreatesByEachRoute(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	code := strings.ReplaceAll(`glance_image {
		'route file': source => $disk, checksum => 'md5:`+diskMD5+`';
		'route file URL': source => "file://${disk}", is_public => 'no';
		'route redirect': source => 'WEB/moved';
		'route proxy': source => 'http://images.invalid/disk', proxy => 'WEB';
		'route import': source => 'WEB/disk', web_download => true, checksum => 'a9993e364706816aba3e25717850c26c9cd0d89d';
		'route link': location => 'WEB/disk';
	}`, "WEB", c.webServer())
	// The module's own type is on the path, and gives way.
	modules := "--modulepath=" + testenv.Modulepath(t)
	if c.apply(0, code, "--noop"); c.sent("POST") != 0 {
		t.Error("noop created an image")
	}
	c.apply(2, "include glance::deps\n"+code, modules)
	images := c.images("route ")
	for name, image := range images {
		if image.Status != "active" || (image.Checksum == diskMD5) == (name == "link") || (image.Visibility == "private") != (name == "file URL") {
			t.Errorf("%s is %+v", name, image)
		}
	}
	if c.apply(0, code); len(images) != 6 || c.sent("POST")+c.sent("PATCH")+c.sent("PUT") != 0 {
		t.Errorf("there are %d images, and the second run sent %v", len(images), c.requests)
	}
}

func TestChangesGoInOnePatch(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	const name = `eq:it's "a", b`
	const title = `glance_image { "eq:it's \"a\", b": `
	c.apply(2, title+`source => $disk, properties => 'kept=1', image_tag => 'old' }`)
	changed := title + `min_ram => '64', min_disk => 2, is_public => false, image_tag => 'new', properties => { 'a:b/c' => "it's \"x\"", 'n' => 1 },`
	log := c.apply(6, changed+`disk_format => qcow2, id => '00000000-0000-4000-8000-000000000000' }`)
	c.expect(log, "does not change the disk_format of an image that has data", "the id of an image cannot change")
	if c.sent("PATCH") != 1 || c.sent("DELETE") != 0 {
		t.Errorf("sent %v", c.requests)
	}
	// Left undeclared, is_public does not publish the image again.
	c.apply(0, title+"}")
	id := c.images(name)[""].ID
	c.expect(c.openstack("image", "show", id, "-f", "json"), `"min_ram": 64`, `"min_disk": 2`, `"private"`, `"disk_format": "raw"`,
		`"a:b/c": "it's \"x\""`, `"n": "1"`, `"kept": "1"`, `"old"`, `"new"`)
	c.apply(0, changed+"}")

	listing, err := c.command("bunraku", "resource", "glance_image").CombinedOutput()
	c.check(err)
	c.expect(string(listing), `glance_image { 'eq:it\'s "a", b':`, id)

	c.openstack("image", "set", "--protected", "--hidden", id)
	c.expect(c.apply(4, title+"ensure => absent }"), "403", "protected")
	c.openstack("image", "set", "--unprotected", "--unhidden", id)
	if c.apply(2, title+"ensure => absent }"); len(c.images(name)) != 0 {
		t.Error("the image is still there")
	}
}

func TestFailuresLeaveNoImage(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	log := c.apply(4, strings.ReplaceAll(`glance_image {
		'bad nothing': ;
		'bad path': source => '/no/such/disk';
		'bad 404': source => 'WEB/gone?token=hunter2';
		'bad page': source => 'WEB/login';
		'bad length': source => 'WEB/short';
		'bad digest': source => $disk, checksum => '00000000000000000000000000000000';
		'bad import': source => 'WEB/gone', web_download => true;
		'bad imported digest': source => 'WEB/disk', web_download => true, checksum => '11111111111111111111111111111111';
		'bad link': location => 'WEB/gone?token=hunter2';
	}`, "WEB", c.webServer()))
	c.expect(log, "Must specify either source or location", "no such file", "404 Not Found", "is a web page", "unexpected EOF",
		"not 00000000", "Glance could not fetch", "not 11111111", "cannot link to")
	if left := c.images("bad "); len(left) != 0 {
		t.Errorf("left %+v", left)
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	var seen sync.Map
	c.inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch _, again := seen.LoadOrStore(r.Method, true); {
		case again:
			next.ServeHTTP(w, r)
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusTooManyRequests)
		case r.Method == http.MethodPost: // the image is made, and the answer lost
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			panic(http.ErrAbortHandler)
		}
	})
	c.apply(2, `glance_image { 'retried': source => $disk }`)
	if images := c.images("retried"); len(images) != 1 || images[""].Checksum != diskMD5 {
		t.Errorf("got %+v", images)
	}
	c.inject(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if c.expect(c.apply(4, `glance_image { ['a', 'b', 'c']: }`), "503"); c.sent("GET") > 5 {
		t.Errorf("sent %v", c.requests)
	}
}

func TestKilledUploadIsRepairedByTheNextRun(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	const code = `glance_image { 'killed': source => $disk, min_ram => 1 }`
	run, pid := c.command("bunraku", "apply", "-e", c.manifest(code)), make(chan int, 1)
	c.inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut {
			_ = syscall.Kill(<-pid, syscall.SIGKILL)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	c.check(run.Start())
	pid <- run.Process.Pid
	if err := run.Wait(); err == nil {
		t.Fatal("the run was not killed")
	}
	c.inject(nil)
	c.expect(c.apply(2, code), "completed the image, which was left queued")
	if images := c.images("killed"); len(images) != 1 || images[""].Checksum != diskMD5 {
		t.Errorf("got %+v", images)
	}
}

// statusWatcher counts the answers that say a token has expired.
type statusWatcher struct {
	http.ResponseWriter
	expired *atomic.Int32
}

func (w statusWatcher) WriteHeader(code int) {
	if code == http.StatusUnauthorized {
		w.expired.Add(1)
	}
	w.ResponseWriter.WriteHeader(code)
}

func TestLogsInAgainWhenTheTokenExpires(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	var expired atomic.Int32
	c.inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(statusWatcher{w, &expired}, r)
	})
	c.apply(2, `glance_image { 'early': source => $disk } -> exec { '/bin/sleep 11': } -> glance_image { 'late': source => $disk }`)
	if expired.Load() == 0 || c.images("late")[""].Checksum != diskMD5 {
		t.Errorf("%d requests had an expired token, and the image is %+v", expired.Load(), c.images("late"))
	}
	c.env = append(c.env, "OS_PASSWORD=hunter2")
	c.expect(c.apply(4, `glance_image { 'late': }`), "cannot log in", "401")
}

func TestApplicationCredential(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	id := c.openstack("application", "credential", "create", "--secret", "hunter2", "test", "-f", "value", "-c", "id")
	c.env = append(c.env, "OS_PASSWORD=", "OS_USERNAME=", "OS_APPLICATION_CREDENTIAL_ID="+id, "OS_APPLICATION_CREDENTIAL_SECRET=hunter2")
	if c.apply(2, `glance_image { 'application': source => $disk }`); c.images("application")[""].Status != "active" {
		t.Error("the image is not active")
	}
}

// This test does not run beside the others, since it purges the cloud.
func TestPagesNamesakesAndPurging(t *testing.T) {
	c := newCloud(t)
	other := c.openstack("project", "create", "other", "-f", "value", "-c", "id")
	const many = `Integer[1, 25].each |$i| { glance_image { "purge ${i}": source => $disk } }`
	c.apply(2, many+`glance_image { 'purge foreign': source => $disk, project_name => other }`)
	if c.apply(0, many); c.sent("GET") < 2 || c.sent("GET") > 3 {
		t.Errorf("25 images took %v", c.requests)
	}
	twin := c.openstack("image", "create", "purge 1", "--file", c.dir+"/disk", "--public", "-f", "value", "-c", "id")
	c.openstack("image", "create", "purge 2", "--file", c.dir+"/disk")
	c.expect(c.apply(4, many), `2 images are named "purge 1"`, twin)
	c.apply(2, `resources { glance_image: purge => true } glance_image { 'purge 1': id => '`+twin+`' } glance_image { 'purge 25': }`)
	left := c.images("purge ")
	if len(left) != 4 || left["foreign"].Project != other || left["1 again"].ID == "" || left["25"].ID == "" {
		t.Errorf("left %+v", left)
	}
}

func TestMemoryStaysFlatForALargeImage(t *testing.T) {
	size := int64(256 << 20)
	if os.Getenv("BUNRAKU_TEST_HUGE") != "" {
		size = 2 << 30
	}
	c := newCloud(t)
	c.check(os.Truncate(c.dir+"/disk", size))
	web := c.serve(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, c.dir+"/disk") })
	run := c.command("bunraku", "apply", "--detailed-exitcodes", "-e", c.manifest(`glance_image { 'large': source => '`+web+`/disk' }`))
	log, _ := run.CombinedOutput()
	peak := run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if t.Logf("%d MiB at most, for %d MiB", peak, size>>20); run.ProcessState.ExitCode() != 2 || peak > 100 {
		t.Errorf("%d MiB at most:\n%s", peak, log)
	}
	c.apply(2, `glance_image { 'large': ensure => absent }`)
}

// BenchmarkNothingToChange alternates with Puppet and puppet-glance over 50 images, as whole processes.
func BenchmarkNothingToChange(b *testing.B) {
	c := newCloud(b)
	c.env = os.Environ()
	const code = `Integer[1, 50].each |$i| { glance_image { "image ${i}": ensure => present, source => $disk } }`
	c.apply(2, code)
	modules := b.TempDir()
	for _, name := range []string{"glance", "openstacklib", "keystone", "oslo", "inifile", "stdlib"} {
		c.check(os.Symlink(testenv.Modulepath(b)+"/"+name, modules+"/"+name))
	}
	took := map[string]time.Duration{}
	for b.Loop() {
		for _, program := range []string{"bunraku", "puppet"} {
			start := time.Now()
			log, err := c.command(program, "apply", "--detailed-exitcodes", "--modulepath", modules, "-e", c.manifest(code)).CombinedOutput()
			if took[program] += time.Since(start); err != nil {
				b.Fatalf("%s: %v\n%s", program, err, log)
			}
		}
	}
	for program, total := range took {
		b.ReportMetric(total.Seconds()/float64(b.N), fmt.Sprintf("%s-s", program))
	}
	b.ReportMetric(float64(took["puppet"])/float64(took["bunraku"]), "times-faster")
}
