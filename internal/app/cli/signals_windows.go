package cli

import "golang.org/x/sys/windows"

// pipeErrors are those of a write to a pipe that nobody reads.
var pipeErrors = []error{windows.ERROR_BROKEN_PIPE, windows.ERROR_NO_DATA}
