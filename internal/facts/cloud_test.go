package facts

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// metadataMock answers as the three services do, to requests with their headers.
func metadataMock(t *testing.T) (address string, requests *atomic.Int64) {
	answers := map[string]string{
		"PUT /latest/api/token":                             "token",
		"token /latest/meta-data/":                          "instance-id\nempty\niam/\npublic-keys/",
		"token /latest/meta-data/instance-id":               "i-1\n",
		"token /latest/meta-data/iam/":                      "security-credentials/",
		"token /latest/meta-data/iam/security-credentials/": "role",
		"token /latest/meta-data/public-keys/":              "0=admin",
		"token /latest/meta-data/public-keys/0/":            "openssh-key",
		"token /latest/meta-data/public-keys/0/openssh-key": "ssh-ed25519 AAAA",
		"token /latest/user-data/":                          "#cloud-config\n",
		"true /metadata/instance":                           `{"compute": {"location": "westeurope"}}`,
		"Google /computeMetadata/v1/": `{"instance": {"id": 18446744073709551615, "zone": "projects/1/zones/z1",
			"attributes": {"ssh-keys": "a\nb\n"}, "networkInterfaces": [{"network": "projects/1/networks/main"}]}}`,
	}
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		key := r.Header.Get("X-aws-ec2-metadata-token") + r.Header.Get("Metadata") + r.Header.Get("Metadata-Flavor")
		if r.Method == http.MethodPut {
			key = r.Method
		}
		answer, found := answers[key+" "+r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

var clouds = []struct{ provider, file, firmware, fact, want string }{
	{"aws", "sys_vendor", "Amazon EC2", "ec2_metadata", `ec2_metadata.instance-id = 'i-1'; ec2_metadata.empty = ''; ec2_metadata.iam = {}
		ec2_metadata.public-keys.0.openssh-key = 'ssh-ed25519 AAAA'; ec2_userdata = '#cloud-config'; gce = undef`},
	{"azure", "chassis_asset_tag", azureAssetTag, "az_metadata", `az_metadata.compute.location = 'westeurope'; ec2_metadata = undef`},
	{"gce", "product_name", "Google Compute Engine", "gce", `gce.instance.zone = 'z1'; gce.instance.attributes.ssh-keys = ['a', 'b']
		gce.instance.networkInterfaces.0.network = 'main'; gce.instance.id = '18446744073709551615'`},
}

func TestMetadataComesFromTheCloudsServiceWhenItIsTurnedOn(t *testing.T) {
	address, _ := metadataMock(t)
	for _, c := range clouds {
		m := fixture(t, map[string]string{"sys/class/dmi/id/" + c.file: c.firmware})
		set, _ := gatherFrom(t, m, Options{}, map[string]string{"cloud_metadata": "true", "cloud_metadata_url": address})
		expect(t, set, "cloud.provider = '"+c.provider+"'; "+c.want)
		if err := set.Err(); err != nil {
			t.Error(err)
		}
	}
}

func TestMetadataThatWasNotObtainedFailsItsReadersHereAndOnAServer(t *testing.T) {
	address, requests := metadataMock(t)
	for _, c := range clouds {
		for setting, message := range map[string]string{"": "cloud_metadata is not set", "true": "failed: /", "false": ""} {
			flags := map[string]string{"cloud_metadata_url": address + "/broken"}
			if setting != "" {
				flags["cloud_metadata"] = setting
			}
			requests.Store(0)
			local, _ := gatherFrom(t, fixture(t, map[string]string{"sys/class/dmi/id/" + c.file: c.firmware}), Options{}, flags)
			for _, set := range []*Set{local, FromHash(local.All())} {
				if err := set.Err(); err != nil {
					t.Errorf("before it was read: %v", err)
				}
				set.Query(c.fact + ".x")
				if err := set.Err(); (err == nil) != (message == "") || err != nil && !strings.Contains(err.Error(), message) {
					t.Errorf("%s with %q gives %v", c.fact, setting, err)
				}
			}
			if setting != "true" && requests.Load() > 0 {
				t.Errorf("the service was asked with %q", setting)
			}
		}
	}
}

func TestOutsideACloudMetadataIsUndefined(t *testing.T) {
	address, requests := metadataMock(t)
	set, _ := gatherFrom(t, fixture(t, nil), Options{}, map[string]string{"cloud_metadata_url": address})
	expect(t, set, "cloud = undef; ec2_metadata = undef; "+unknownFacts+" = undef")
	if set.Err() != nil || requests.Load() > 0 {
		t.Errorf("got %v after %d requests", set.Err(), requests.Load())
	}
}
