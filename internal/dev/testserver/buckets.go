package testserver

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BucketName is that of the one bucket of each server, and BucketKey is the secret of its login.
const (
	BucketName = "lake"
	BucketKey  = "sesame-sesame-sesame"
)

// Bucket is a server of objects.
type Bucket struct {
	// URL is that of its bucket, and Endpoint that of the server.
	URL, Endpoint string
	// Env has the variables that lead a cloud's library to it, and keep that from looking for a login anywhere else.
	Env map[string]string

	home    string
	process *Process
	// sockets are those that it leaves outside its home.
	sockets []string
}

// Getenv looks a variable up in Env.
func (b *Bucket) Getenv(name string) string { return b.Env[name] }

// Environ is Env as a command takes it.
func (b *Bucket) Environ() (variables []string) {
	for name, text := range b.Env {
		variables = append(variables, name+"="+text)
	}
	return variables
}

// NewFolder is the URL of a folder that nothing else uses.
func (b *Bucket) NewFolder() string { return b.URL + "/" + strings.ToLower(rand.Text()[:8]) }

// Close ends the server.
func (b *Bucket) Close() {
	if b.process != nil {
		b.process.Kill()
	}
	for _, path := range append(b.sockets, b.home) {
		_ = os.RemoveAll(path) // which is temporary
	}
}

// freePorts finds several that differ.
func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}

// startBucket runs the command that prepare gives. The server's own port is the first of those that it is given.
func startBucket(
	ctx context.Context, scheme string, prepare func(b *Bucket, ports []string) (*exec.Cmd, func(context.Context) error),
) (*Bucket, error) {
	ports, err := freePorts(8)
	if err != nil {
		return nil, err
	}
	b := &Bucket{URL: scheme + "://" + BucketName, Endpoint: "http://127.0.0.1:" + ports[0]}
	if b.home, err = os.MkdirTemp("", "graphferry-"+scheme+"-"); err != nil {
		return nil, err
	}
	server, ready := prepare(b, ports)
	server.Dir = b.home
	if b.process, err = Start(ctx, server, filepath.Join(b.home, "log"), ready); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// answers fails unless a server answers a request with a status below some limit.
func answers(ctx context.Context, method, address, body string, limit int) error {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= limit {
		return errors.New(response.Status)
	}
	return nil
}

// S3 returns the SeaweedFS that a package's tests share.
func S3(t testing.TB) *Bucket {
	t.Helper()
	skipWithout(t, "seaweedfs", "SeaweedFS")
	return Shared(t, "s3", StartS3)
}

// StartS3 starts SeaweedFS, which checks signatures and conditions as S3 does. The caller closes it.
func StartS3(ctx context.Context) (*Bucket, error) {
	program := filepath.Join(condaBin("seaweedfs"), "weed")
	if _, err := os.Stat(program); err != nil {
		return nil, errors.New("SeaweedFS is not installed: run scripts/setup.sh test")
	}
	return startBucket(ctx, "s3", func(b *Bucket, ports []string) (*exec.Cmd, func(context.Context) error) {
		in := func(name string) string { return filepath.Join(b.home, name) }
		b.Env = map[string]string{
			"AWS_ENDPOINT_URL": b.Endpoint, "AWS_ENDPOINT_URL_S3": "", "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
			"AWS_ACCESS_KEY_ID": "ferry", "AWS_SECRET_ACCESS_KEY": BucketKey, "AWS_CONFIG_FILE": in("none"), "AWS_SHARED_CREDENTIALS_FILE": in("none"),
		}
		server := exec.Command(program, "-logtostderr", "server", "-dir="+b.home, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
			"-master.peers=none", "-master.volumeSizeLimitMB=2048", "-volume.max=32", "-volume.minFreeSpace=0", "-filer", "-s3", "-s3.port.iceberg=0",
			"-filer.localSocket="+in("filer.sock"), "-s3.localSocket="+in("s3.sock"))
		for i, service := range []string{"s3", "filer", "master", "volume"} {
			server.Args = append(server.Args, fmt.Sprintf("-%s.port=%s", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%s", service, ports[2*i+1]))
			b.sockets = append(b.sockets, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%s.sock", service, ports[2*i+1]))
		}
		server.Env = append(b.Environ(), "HOME="+b.home, "TMPDIR="+b.home) // from which it takes its one login
		return server, func(ctx context.Context) error {
			if err := answers(ctx, http.MethodGet, b.Endpoint, "", 500); err != nil {
				return err
			}
			// To write a file through its filer makes the bucket, and shows that there is a volume.
			return answers(ctx, http.MethodPut, "http://127.0.0.1:"+ports[2]+"/buckets/"+BucketName+"/ready", "ready", 300)
		}
	})
}

// emulator finds a program that CI does not install, or skips the test.
func emulator(t testing.TB, name string) string {
	t.Helper()
	program, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s on the PATH", name)
	}
	return program
}

// GCS returns the fake-gcs-server that a package's tests share.
func GCS(t testing.TB) *Bucket {
	t.Helper()
	program := emulator(t, "fake-gcs-server")
	return Shared(t, "gcs", func(ctx context.Context) (*Bucket, error) {
		return startBucket(ctx, "gs", func(b *Bucket, ports []string) (*exec.Cmd, func(context.Context) error) {
			b.Env = map[string]string{"STORAGE_EMULATOR_HOST": b.Endpoint, "GOOGLE_APPLICATION_CREDENTIALS": ""}
			server := exec.Command(program, "-scheme=http", "-host=127.0.0.1", "-port="+ports[0], "-external-url="+b.Endpoint, "-backend=memory")
			return server, func(ctx context.Context) error {
				return answers(ctx, http.MethodPost, b.Endpoint+"/storage/v1/b", `{"name": "`+BucketName+`"}`, 300)
			}
		})
	})
}

// Azure returns the Azurite that a package's tests share. The caller creates its container, as that takes a signature.
func Azure(t testing.TB) *Bucket {
	t.Helper()
	program := emulator(t, "azurite-blob")
	return Shared(t, "azure", func(ctx context.Context) (*Bucket, error) {
		return startBucket(ctx, "azblob", func(b *Bucket, ports []string) (*exec.Cmd, func(context.Context) error) {
			key := base64.StdEncoding.EncodeToString([]byte(BucketKey))
			b.Env = map[string]string{"AZURE_STORAGE_ACCOUNT": "ferry", "AZURE_STORAGE_KEY": key, "AZURE_STORAGE_SERVICE_ENDPOINT": b.Endpoint + "/ferry"}
			server := exec.Command(program, "--blobHost", "127.0.0.1", "--blobPort", ports[0], "--inMemoryPersistence", "--disableTelemetry",
				"--skipApiVersionCheck", "--silent")
			server.Env = append(os.Environ(), "AZURITE_ACCOUNTS=ferry:"+key)
			return server, func(ctx context.Context) error { return answers(ctx, http.MethodGet, b.Endpoint, "", 500) }
		})
	})
}
