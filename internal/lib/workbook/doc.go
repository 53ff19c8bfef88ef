// Package workbook reads and writes Excel's .xlsx files as streams, in bounded memory. docs/workbooks.md has the rules.
//
// The libraries for this rest on encoding/xml, which is too slow for a sheet that is read more than once,
// and their streams of rows do not say which numbers are dates.
package workbook

import "github.com/graphferry/graphferry/internal/lib/filesys"

// The limits of a sheet, as Excel has them.
const (
	MaxRows    = 1 << 20
	MaxColumns = 1 << 14
	// MaxText is in the units of UTF-16.
	MaxText = 32_767
)

// The limits of what is read.
const (
	// A workbook may expand to so many times its size, or else to so many bytes.
	maxGrowth, harmlessBytes = filesys.MaxGrowth, filesys.HarmlessBytes
	// maxIndexBytes is for the parts that are kept whole: the archive's directory, and the lists of sheets and properties.
	maxIndexBytes = 16 << 20
	maxCellBytes  = 4 << 20
	maxRowBytes   = 64 << 20
	maxDepth      = 32
	maxStyles     = 1 << 20
	maxMerges     = 1 << 22
)
