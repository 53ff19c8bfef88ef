//go:build noodbc || !(linux || (odbc && unix))

package endpoint

import (
	"context"
	"runtime"

	"github.com/graphferry/graphferry/frame"
)

func openODBC(context.Context, Opener, Spec, Access) (Endpoint, error) {
	remedy := "install unixODBC, and build it with -tags odbc"
	switch runtime.GOOS {
	case "linux":
		remedy = "build it without -tags noodbc, with unixODBC installed"
	case "windows":
		remedy = "on Windows, use postgresql:// or mysql://, or run the Linux build under WSL"
	}
	return Endpoint{}, frame.Errorf(frame.ErrUnsupported, "this graphferry was built without ODBC: %s", remedy)
}

// odbcHasSecret cannot tell.
func odbcHasSecret(string) bool { return true }
