package frame

import "context"

// ResumableSink is a sink whose unfinished loads a later process can find. It has
// [Traits.Positions], and stores each load's plan from Begin until Commit or Abort.
type ResumableSink interface {
	Sink
	// Unfinished lists the plans of a namespace's loads that have neither
	// committed nor been aborted, each as Begin was given it.
	Unfinished(ctx context.Context, namespace string) ([]Plan, error)
}

// VersionedSource is a source that can tell, without reading them, that rows have changed.
type VersionedSource interface {
	Source
	// Version is text that is the same at two times only if the scan's rows are. It is empty if there is no telling.
	Version(ctx context.Context, scan Scan) (string, error)
}

// Checksum is a count of rows, and the sum of their hashes.
type Checksum struct {
	Rows int64  `json:"rows"`
	Hash uint64 `json:"hash,string"`
}
