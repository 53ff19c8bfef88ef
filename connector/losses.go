package connector

import "github.com/graphferry/graphferry/frame"

// Losses counts the values of some batches that a target would change. It fails, naming
// each column, unless all are allowed as [AllowLoss] would. It is for writers other than [Copy].
func Losses(target frame.Traits, frames []frame.Frame, allowed []string, batches []frame.Batch) ([]Loss, error) {
	ledger := newLossLedger(target, frames, allowed)
	counts, _ := ledger.check(frame.Chunk{Batches: batches}) // the refusal says more
	ledger.add(counts)
	return ledger.counted(), ledger.refusal()
}
