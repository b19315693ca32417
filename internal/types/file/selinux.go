package file

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"bunraku/internal/host/selinux"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// labelParts are the properties for a label's parts, in its order.
func labelParts() [4]string { return [4]string{"seluser", "selrole", "seltype", "selrange"} }

func partIndex(property string) int {
	parts := labelParts()
	return slices.Index(parts[:], property)
}

// policyCache keeps the SELinux policy until the run changes its files.
type policyCache struct {
	run *resource.Run

	mu     sync.Mutex
	epoch  uint64
	policy *selinux.Policy
}

func (c *policyCache) current() (*selinux.Policy, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	epoch := c.run.Epoch()
	if c.policy == nil || epoch != c.epoch && !c.policy.IsCurrent() {
		policy, err := selinux.Load()
		if err != nil {
			return nil, err
		}
		c.policy = policy
	}
	c.epoch = epoch
	return c.policy, nil
}

// readLabel reports false where SELinux is off or the file system has no labels.
func (s *state) readLabel() (selinux.Label, bool, error) {
	if !s.file.t.selinux() {
		return selinux.Label{}, false, nil
	}
	return selinux.Get(s.path)
}

// wantedLabel returns the declared parts, and the policy's for the others.
func (s *state) wantedLabel(current selinux.Label) (selinux.Label, error) {
	wanted := s.declaredLabel
	if !s.defaultLabel || !isRoot() {
		return wanted, nil
	}
	info, err := os.Lstat(s.path)
	if err != nil {
		return wanted, err
	}
	policy, err := s.file.t.policy.current()
	if err != nil {
		return wanted, err
	}
	usual, err := policy.Lookup(s.path, info.Mode())
	if usual == current || usual == (selinux.Label{}) || !selinux.KeepsLabels(s.path) {
		return wanted, err
	}
	for i := range wanted {
		wanted[i] = cmp.Or(wanted[i], usual[i])
	}
	return wanted, nil
}

// adoptLabel makes the parts of an existing file's label managed where the policy has others.
func (s *state) adoptLabel() error {
	s.labels = s.declaredLabel
	if s.info == nil || s.ensure() == absent {
		return nil
	}
	current, labelled, err := s.readLabel()
	if labelled {
		s.labels, err = s.wantedLabel(current)
	}
	s.labelAsRead, s.isLabelled = current, labelled
	return err
}

func (s *state) currentLabel(property string) (value.Value, error) {
	current, _, err := s.readLabel()
	i := partIndex(property)
	if i >= 0 && current[i] != "" {
		return value.String(current[i]), nil
	}
	return value.Undef, err
}

func (s *state) compareLabel(property string) *resource.Change {
	i := partIndex(property)
	if !s.isLabelled || s.labelAsRead[i] == s.labels[i] {
		return nil
	}
	return &resource.Change{From: value.String(s.labelAsRead[i]), To: value.String(s.labels[i])}
}

func (s *state) setLabel() error {
	current, labelled, err := s.readLabel()
	if !labelled {
		return err
	}
	wanted, err := s.wantedLabel(current)
	for i := range wanted {
		wanted[i] = cmp.Or(wanted[i], current[i])
	}
	if err != nil || wanted == current {
		return err
	}
	return selinux.Set(s.path, wanted)
}
