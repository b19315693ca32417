//go:build linux

package sshtest

import "strings"

// imageScript takes a folder, a public key's file, a user and packages. It adds
// the files that the packages' own scripts would have made.
const imageScript = `root=$1 key=$2 user=$3; shift 3
mkdir -p "$root"/usr/{bin,sbin,lib,lib64}; cd "$root"
for dir in bin sbin lib lib64; do ln -s usr/$dir $dir; done
{ dpkg -L "$@"; ls -d /etc/pam.d/common-*; } | grep '^/.' |
	grep -Ev '^/(usr/share/(doc|man|info|locale|zoneinfo)|usr/lib/[^/]*/gconv|dev|proc|sys|run|tmp|root|home|mnt|(s?bin|lib|lib64)$)' |
	tar -c --no-recursion --ignore-failed-read -T - 2>/dev/null | tar -x --keep-directory-symlink
mkdir -p dev proc srv sys run/sshd var/log {root,home/$user}/.ssh; mkdir -p -m 1777 tmp
printf '%s\n' root:x:0:0::/root:/bin/bash sshd:x:100:65534::/run/sshd:/usr/sbin/nologin \
	nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin "$user:x:1000:1000::/home/$user:/bin/bash" >etc/passwd
printf '%s\n' root:x:0: tty:x:5: shadow:x:42: nogroup:x:65534: "$user:x:1000:" >etc/group
cut -d: -f1 etc/passwd | sed 's/$/:*:19000:0:99999:7:::/' >etc/shadow
printf '%s\n' 'passwd: files' 'group: files' 'shadow: files' 'hosts: files' >etc/nsswitch.conf
printf '%s\n' 'Defaults secure_path=/usr/sbin:/usr/bin' '@includedir /etc/sudoers.d' >etc/sudoers
echo "$user ALL=(ALL) NOPASSWD: ALL" >etc/sudoers.d/$user
printf '%s\n' 'UsePAM yes' 'KbdInteractiveAuthentication no' >etc/ssh/sshd_config
cp "$key" root/.ssh/authorized_keys; cp "$key" home/$user/.ssh/authorized_keys; chown -R 1000:1000 home/$user`

// buildImage copies Debian's essential packages, sshd and sudo from this
// machine, with all that they depend on. That takes seconds, and no network.
func (n *Network) buildImage(packages []string) {
	wanted, needs := append([]string{"openssh-server", "sudo", "procps"}, packages...), map[string]string{}
	installed := n.shell(`dpkg-query -W -f '${db:Status-Status}|${Package}|${Essential}|${Pre-Depends},${Depends}\n'`)
	for line := range strings.Lines(installed) {
		if fields := strings.SplitN(line, "|", 4); fields[0] == "installed" {
			if needs[fields[1]] = fields[3]; fields[2] == "yes" {
				wanted = append(wanted, fields[1])
			}
		}
	}
	args := []string{n.dir + "/image", n.Key + ".pub", User}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		dependencies, unseen := needs[wanted[0]]
		if !unseen {
			continue
		}
		delete(needs, wanted[0])
		args = append(args, wanted[0])
		for dependency := range strings.SplitSeq(dependencies, ",") {
			// Of "a:any (>= 1) | b", a.
			if words := strings.Fields(strings.ReplaceAll(dependency, ":", " ")); len(words) > 0 {
				wanted = append(wanted, words[0])
			}
		}
	}
	n.shell(imageScript, args...)
}
