//go:build !linux

package record

import (
	"fmt"
	"os"
)

func asUser(user account, do func() error) error {
	if os.Geteuid() == 0 && user.UID != 0 {
		return fmt.Errorf("cannot take the rights of %s: bunraku does that only on Linux", user.Name)
	}
	return do()
}
