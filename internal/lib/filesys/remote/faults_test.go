package remote

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

func unavailable(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func TestRequestsAreTriedAgain(t *testing.T) {
	server, data := testserver.S3(t), noise(partBytes+blockBytes)
	gateway, dir := server.Gateway(t), server.NewFolder()
	ctx, fsys := t.Context(), reach(t, gateway.Getenv, dir)
	// Each request is refused, and then has half of its answer, before it succeeds.
	var mu sync.Mutex
	seen := map[string]int{}
	gateway.Meddle(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		id := r.Method + r.URL.String() + r.Header.Get("Range")
		mu.Lock()
		seen[id]++
		turn := seen[id] % 3
		mu.Unlock()
		switch answer := httptest.NewRecorder(); turn {
		case 1:
			unavailable(w, r, pass)
		case 2:
			if pass.ServeHTTP(answer, r); answer.Body.Len() > 0 {
				w.Header().Set("Content-Length", fmt.Sprint(answer.Body.Len()))
				w.WriteHeader(answer.Code)
				_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
				w.(http.Flusher).Flush()
			}
			panic(http.ErrAbortHandler)
		default:
			pass.ServeHTTP(w, r)
		}
	})
	must(t, fsys.Lock(ctx, dir+"/lock", func() error { return filesys.Put(ctx, fsys, filesys.Whole{Name: dir + "/x", Content: data}) }))
	file, err := fsys.Open(ctx, dir+"/x")
	wantContent(t, file, err, data)
	if entries, err := fsys.List(ctx, dir); len(entries) != 1 || err != nil {
		t.Errorf("the folder has %v, %v", entries, err)
	}

	gateway.Meddle(unavailable)
	_, err = fsys.Stat(ctx, dir+"/x")
	frametest.Fails(t, err, frame.ErrUnavailable, dir+"/x is out of reach")
	gateway.Meddle(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	_, err = fsys.Stat(frame.WithStallLimit(ctx, 20*time.Millisecond), dir+"/x")
	frametest.Fails(t, err, frame.ErrStalled, dir)
}

func TestAHolderThatWasCutOffWritesNoMore(t *testing.T) {
	defer func(term time.Duration) { leaseTerm = term }(leaseTerm)
	leaseTerm = 400 * time.Millisecond
	onEachCloud(t, func(t *testing.T, server *testserver.Bucket, dir string) {
		ctx, gateway := t.Context(), server.Gateway(t)
		first, second := reach(t, gateway.Getenv, dir), reach(t, server.Getenv, dir)
		err := first.Lock(ctx, dir+"/lock", func() error {
			gateway.Meddle(unavailable)
			return second.Lock(ctx, dir+"/lock", func() error {
				gateway.Meddle(nil)
				put(t, second, dir+"/state", []byte("second"))
				return filesys.Put(ctx, first, filesys.Whole{Name: dir + "/state", Content: []byte("first")})
			})
		})
		frametest.Fails(t, err, frame.ErrUnavailable, "has gone to another process")
		file, err := second.Open(ctx, dir+"/state")
		wantContent(t, file, err, []byte("second"))
	})
}

func TestAWaitForALockEndsWithItsContext(t *testing.T) {
	server := testserver.S3(t)
	gateway, lock := server.Gateway(t), server.NewFolder()+"/lock"
	ctx, stop := context.WithCancel(t.Context())
	var looks atomic.Int64
	gateway.Meddle(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if pass.ServeHTTP(w, r); looks.Add(1) == 4 {
			stop()
		}
	})
	err := reach(t, server.Getenv, lock).Lock(t.Context(), lock, func() error {
		return reach(t, gateway.Getenv, lock).Lock(ctx, lock, func() error { return errors.New("both hold the lock") })
	})
	frametest.Fails(t, err, context.Canceled, "")
}

func TestTheLoginsOfS3(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for name := range strings.FieldsSeq("ACCESS_KEY_ID WEB_IDENTITY_TOKEN_FILE CONTAINER_CREDENTIALS_FULL_URI CONTAINER_CREDENTIALS_RELATIVE_URI") {
		t.Setenv("AWS_"+name, "")
	}
	server, settings := testserver.S3(t), filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(settings, fmt.Appendf(nil, "[profile own]\naws_access_key_id=ferry\naws_secret_access_key=%s\nendpoint_url=%s\n"+
		"[profile broken]\ncredential_process=echo %[1]s\n", testserver.BucketKey, server.Endpoint), 0o600))
	stat := func(namesAndValues ...string) error {
		_, err := reach(t, with(server.Env, namesAndValues...), server.URL).Stat(t.Context(), server.URL+"/ready")
		if err != nil && strings.Contains(err.Error(), "sesame") {
			t.Errorf("a key shows in %v", err)
		}
		return err
	}
	must(t, stat("AWS_ACCESS_KEY_ID", "", "AWS_CONFIG_FILE", settings, "AWS_PROFILE", "own"))
	frametest.Fails(t, stat("AWS_SECRET_ACCESS_KEY", "not-sesame"), frame.ErrDenied, "SignatureDoesNotMatch")
	frametest.Fails(t, stat("AWS_ACCESS_KEY_ID", ""), frame.ErrDenied, "set AWS_ACCESS_KEY_ID")
	frametest.Fails(t, stat("AWS_ACCESS_KEY_ID", "", "AWS_CONFIG_FILE", settings, "AWS_PROFILE", "broken"), frame.ErrDenied, "credential_process")
	frametest.Fails(t, stat("AWS_PROFILE", "none"), frame.ErrUsage, "none")
	frametest.Fails(t, stat("AWS_ENDPOINT_URL", strings.Replace(server.Endpoint, "//", "//ferry:sesame@", 1)), frame.ErrUsage, "not of the form")

	gateway := server.Gateway(t)
	gateway.Meddle(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if signed := r.Header.Get("Authorization"); signed != "" && !strings.Contains(signed, "/eu-west-3/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			w.WriteHeader(http.StatusMovedPermanently)
		} else {
			w.Header().Set("Content-Length", fmt.Sprint(1+min(len(signed), 1)))
		}
	})
	for anonymous, size := range map[bool]int64{true: 1, false: 2} {
		fsys, name, err := filesys.Settings{Env: gateway.Getenv, Anonymous: anonymous}.Locate(server.URL + "/x")
		must(t, err)
		if info, err := fsys.Stat(t.Context(), name); err != nil || info.Size() != size {
			t.Errorf("in another region, or with no login: %v, %v", info, err)
		}
		must(t, filesys.Close(fsys))
	}
}

func TestAGoogleKeyIsTradedForAToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch w.Header().Set("Content-Type", "application/json"); {
		case r.URL.Path == "/token" && r.FormValue("assertion") != "":
			fmt.Fprint(w, `{"access_token": "sesame", "expires_in": 3600}`)
		case r.Header.Get("Authorization") == "Bearer sesame":
			fmt.Fprint(w, `{"name": "x", "size": "7", "generation": "1"}`)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	private, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	key, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "ferry@example.com", "token_uri": server.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})),
	})
	keyFile, env := filepath.Join(t.TempDir(), "key.json"), map[string]string{"STORAGE_EMULATOR_HOST": server.URL}
	must(t, err, os.WriteFile(keyFile, key, 0o600))
	info, err := reach(t, with(env, "GOOGLE_APPLICATION_CREDENTIALS", keyFile), "gs://lake").Stat(t.Context(), "gs://lake/x")
	if err != nil || info.Size() != 7 {
		t.Errorf("got %v, %v", info, err)
	}
	_, err = reach(t, with(env, "GOOGLE_APPLICATION_CREDENTIALS", string(key)), "gs://lake").Stat(t.Context(), "gs://lake/x")
	if frametest.Fails(t, err, frame.ErrDenied, "not the path"); strings.Contains(err.Error(), "PRIVATE") {
		t.Errorf("the key shows in %v", err)
	}
}

func TestNoSignatureShowsInAnError(t *testing.T) {
	var asked atomic.Value
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Query().Get("sig"))
		http.Error(w, r.URL.String(), http.StatusForbidden)
	}))
	defer refusing.Close()
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()
	for server, kind := range map[string]error{refusing.URL: frame.ErrDenied, dropping.URL: frame.ErrUnavailable} {
		for _, tc := range []struct {
			url string
			env map[string]string
		}{
			{"azblob://lake/x.csv", map[string]string{"AZURE_STORAGE_CONNECTION_STRING": "BlobEndpoint=" + server + ";SharedAccessSignature=sig=sesame"}},
			{"azblob://lake/x.csv", map[string]string{
				"AZURE_STORAGE_ACCOUNT": "a", "AZURE_STORAGE_SERVICE_ENDPOINT": server, "AZURE_STORAGE_SAS_TOKEN": "?sig=sesame",
			}},
			{strings.Replace(server, "//", "//ada:sesame@", 1) + "/x.csv?sig=sesame", nil},
		} {
			asked.Store("")
			name, _ := filesys.Name(tc.url)
			_, err := reach(t, with(tc.env), tc.url).Stat(t.Context(), name)
			if frametest.Fails(t, err, kind, "/x.csv"); strings.Contains(err.Error(), "sesame") || server == refusing.URL && asked.Load() != "sesame" {
				t.Errorf("%s was asked with %q, and gives %v", name, asked.Load(), err)
			}
		}
	}
	for _, url := range []string{"s3://ada:se/sesame@lake/x", "gs://lake/x.csv?X-Goog-Signature=sesame", "https://ada:sesame/x@host/x", "s3://"} {
		if _, _, err := filesys.Locate(url); !errors.Is(err, frame.ErrUsage) || strings.Contains(err.Error()+filesys.Shown(url), "sesame") {
			t.Errorf("%s is shown as %s, and gives %v", url, filesys.Shown(url), err)
		}
	}
}
