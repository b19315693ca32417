// Package glance is the resource type glance_image, which speaks OpenStack's Image API v2.
//
//	schema.go       the attributes
//	declare.go      a declaration, checked
//	credentials.go  where a login is found, with credfiles.go for the files' formats
//	session.go      logging in, and requests with their retries
//	inventory.go    the cloud's images, listed once a run
//	state.go        an image compared with its declaration, and patched
//	create.go       making an image, and leaving none half made
//	upload.go       its data, streamed and checked
package glance

import (
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Schema describes the type.
func Schema() *resource.Schema {
	const property = resource.Property
	return &resource.Schema{
		Name: "glance_image",
		Doc:  "An image in OpenStack Glance. It stands in for every version of puppet-glance's type.",
		Attributes: []resource.Attribute{
			{Name: "name", Role: resource.Namevar, Type: "String", Doc: "The image's name."},
			{Name: "ensure", Role: property, Values: []string{"present", "absent"}, Default: value.String("present"), Doc: "Whether the image exists, with its data."},
			{Name: "id", Role: property, Patterns: []string{`^[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}$`}, Doc: "The UUID of a new image, or which of two with one name is meant. It cannot change."},
			{
				Name: "is_public", Role: property, Type: "Boolean", Default: value.Bool(true), Values: []string{"true", "false"},
				Aliases: map[string]string{"yes": "true", "Yes": "true", "True": "true", "no": "false", "No": "false", "False": "false"},
				Doc:     "Whether every project sees the image. Only an administrator may make it public. The default is for a new image alone.",
			},
			{Name: "container_format", Role: property, Values: []string{"ami", "ari", "aki", "bare", "ovf", "ova", "docker", "compressed"}, Doc: "The container format. It cannot change once there is data."},
			{Name: "disk_format", Role: property, Values: []string{"ami", "ari", "aki", "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop"}, Doc: "The disk format. It cannot change once there is data."},
			{Name: "min_ram", Role: property, Type: "Integer[0]", Doc: "The memory needed to boot it, in megabytes."},
			{Name: "min_disk", Role: property, Type: "Integer[0]", Doc: "The disk needed to boot it, in gigabytes."},
			{Name: "project_id", Role: property, Type: "String[1]", Doc: "The id of the project that owns it."},
			{Name: "properties", Role: property, Type: "Variant[Hash, String]", Doc: "Free properties, as a hash or as k=v,k=v. Others that the image has are left alone."},
			{Name: "image_tag", Role: property, Type: "Variant[String[1], Array[String[1]]]", Doc: "Tags that it must have. Others are left alone."},
			{Name: "source", Type: "String[1]", RedactedByType: true, Doc: "The absolute path or the URL of a new image's data."},
			{Name: "location", Type: "String[1]", RedactedByType: true, Doc: "A URL that a new image links to, with no copy. source wins over it."},
			{Name: "web_download", Type: "Boolean", Default: value.Bool(false), Doc: "Whether Glance fetches a source URL itself. By default the node streams it."},
			{Name: "checksum", Type: "String[1]", Doc: "The digest that a new image's data must have: MD5, SHA-1, SHA-256 or SHA-512, in hexadecimal."},
			{Name: "proxy", Type: "String[1]", RedactedByType: true, Doc: "The proxy through which the node fetches source."},
			{Name: "project_name", Type: "String[1]", Doc: "The name of the project that owns a new image."},
			{Name: "timeout", Type: "Integer[1]", Default: value.Int(3600), Doc: "The seconds to wait for data that Glance is importing or saving."},
			{Name: "provider", Values: []string{"openstack"}, Doc: "Accepted for old manifests. There is only one."},
		},
	}
}
