package cluster_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

func TestWorkersThatShareOnlyABucket(t *testing.T) {
	server := testserver.S3(t)
	for name, text := range server.Env {
		t.Setenv(name, text)
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "") // which is in the file
	r, dir := newRig(t), server.NewFolder()
	r.killWorkers()
	r.write("s3.env", "AWS_SECRET_ACCESS_KEY="+testserver.BucketKey)
	login := []string{"--env-file", r.path("s3.env")}
	inBucket := append([]string{"--shared", dir + "/shared"}, login...)
	r.addWorker(inBucket...)
	r.addWorker(inBucket...)

	r.writeGraph("a row,that,is,too long")
	done := r.ends(r.copy(slices.Concat([]string{"in", "parquet:" + dir + "/out", "--max-rejects", "3", "--rejects", "bad.jsonl"},
		asGraph, inBucket)...), 3, "Rejected rows are in")
	if total := r.report(done).Total(); total.Rejected != 3 || total.Written != people+300 {
		t.Errorf("the counts are %+v", total)
	}
	if text, err := os.ReadFile(r.path("bad.jsonl")); strings.Count(string(text), "\n") != 3 || err != nil {
		t.Errorf("the rejected rows are %s, %v", text, err)
	}
	r.writeGraph()
	r.verify(slices.Concat([]string{"in", dir + "/out"}, asGraph, login)...)
	if _, err := os.Stat(r.path("shared")); err == nil {
		t.Error("the disk has a shared folder")
	}
}
