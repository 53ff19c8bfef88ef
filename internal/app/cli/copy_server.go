package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server/transfer"
)

// sentFlags are the flags of copy that a server is told of, or that concern only this side.
var sentFlags = strings.Fields(`server env-file endpoints verbose stall-limit json log-format metrics metrics-file dry-run rejects
	vertices edges tables key-only-ends exclude where cypher sql param key marker-labels frame-per-label rename rename-column
	model as-vertices as-edges map-columns sample source-namespace namespace mode force on-duplicate on-missing max-rejects allow-loss
	batch-size parallel max-rate retries index keep-ids max-deletes batch-bytes resume afresh exact visible-only`)

// runOnServer is run for a copy that a server carries out.
func (f *copyFlags) runOnServer(cmd *cobra.Command, sourceText, targetText string) error {
	source, sourceErr := remoteName(sourceText)
	target, targetErr := remoteName(targetText)
	modelName, modelErr := f.selection.model.remote()
	asked, err := f.parse()
	err = errors.Join(err, onlyFlags(cmd.Flags(), "does not go with --server: leave it out, or run the copy here", sentFlags))
	if err := cmp.Or(modelErr, sourceErr, targetErr, err); err != nil {
		return err
	}
	ctx := cmd.Context()
	client, namespace, err := f.dialServer(ctx, f.server)
	if err != nil {
		return err
	}
	defer client.Close()
	if cmd.Flags().Changed(stallLimitFlag) {
		asked.StallLimit = new(frame.StallLimit(ctx))
	}
	request := transfer.MessageOf(source, target, inNamespaces(asked, ofStore(source, namespace), ofStore(target, namespace)))
	if request.Selection.Model = modelName; f.dryRun {
		preview, err := client.Plan(ctx, request)
		if err != nil {
			return err
		}
		return printResult(f.out, preview, previewLines)
	}
	rejects, kept := f.rejectsFile(f.rejects), io.Discard
	if f.keepsRejects() {
		kept = rejects
	}
	progress := f.startProgress()
	report, err := client.Transfer(ctx, request, progress.handle, kept)
	progress.stop()
	if err := errors.Join(err, rejects.close()); err != nil {
		return err
	}
	return f.printReport(report)
}
