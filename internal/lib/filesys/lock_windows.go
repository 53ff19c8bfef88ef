package filesys

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// lockOf locks a file elsewhere in the name's stead, as Windows neither locks a folder nor removes one that has a locked file.
// So it keeps out only this user's other processes on this machine.
func lockOf(name string) (*flock.Flock, error) {
	if _, err := os.Stat(filepath.Dir(name)); err != nil {
		return nil, err
	}
	whole, err := filepath.Abs(name)
	sum := sha256.Sum256([]byte(strings.ToLower(whole)))
	return flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("graphferry-%x.lock", sum[:12]))), err
}
