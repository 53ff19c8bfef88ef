package xgtclient_test

import (
	"context"
	"testing"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/server/servertest"
	"github.com/graphferry/graphferry/internal/testserver"
	"github.com/graphferry/graphferry/xgtclient"
)

func TestAStallIsToldFromALongJob(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for seconds")
	}
	const limit = 2 * time.Second
	tap := testserver.StartTap(t, servertest.Start(t).Address())
	client, ctx := dial(t, xgtclient.Config{Address: tap.Address}), frame.WithStallLimit(t.Context(), limit)
	long, cancel := context.WithTimeout(ctx, limit*3/2)
	defer cancel()
	_, err := client.RunJob(long, endless, nil)
	frametest.Fails(t, err, context.DeadlineExceeded, "")

	tap.Stall()
	tap.Restore()
	_, err = client.RunJob(ctx, "RETURN 1", nil)
	frametest.Fails(t, err, frame.ErrUnavailable, "--stall-limit")
	_, err = client.RunJob(ctx, "RETURN 1", nil)
	must(t, err)
}
