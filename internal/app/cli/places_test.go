package cli

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// TestPlaces runs the scripts in testdata/places. Each has a folder in S3 as $BUCKET, and the variables that lead there but for
// the secret key, which is $KEY. Its own folder is on the web as $WEB, for those who ask with ?sig=sesame. $PYTHON has NetworkX.
func TestPlaces(t *testing.T) {
	server := testserver.S3(t)
	python, err := testserver.Python(t.Context(), "../../../filesrc/graphfile/testdata/requirements.txt")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/places", Setup: func(env *testscript.Env) error {
		files := http.FileServer(http.Dir(env.WorkDir))
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery == "sig=sesame" {
				files.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusForbidden)
			}
		}))
		env.Defer(web.Close)
		env.Vars = append(env.Vars, server.Environ()...)
		env.Setenv("PYTHON", python)
		env.Vars = append(env.Vars, "AWS_SECRET_ACCESS_KEY=", "KEY="+testserver.BucketKey, "BUCKET="+server.NewFolder(), "WEB="+web.URL)
		return nil
	}})
}
