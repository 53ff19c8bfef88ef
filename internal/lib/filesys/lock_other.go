//go:build !windows

package filesys

import (
	"os"
	"strings"

	"github.com/gofrs/flock"
)

// lockOf gives the lock of a file, or of a folder whose name ends in a slash.
func lockOf(name string) (*flock.Flock, error) {
	if strings.HasSuffix(name, "/") {
		return flock.New(name, flock.SetFlag(os.O_RDONLY)), nil
	}
	return flock.New(name, flock.SetPermissions(0o666)), nil
}
