package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

type azureStore struct{ *container.Client }

var azureAccount = regexp.MustCompile(`^[a-z0-9]+$`)

func connectAzure(s filesys.Settings, c *client, name string) (store, error) {
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: c, Retry: policy.RetryOptions{MaxRetries: -1}}}
	if connection := s.Env("AZURE_STORAGE_CONNECTION_STRING"); connection != "" {
		opened, err := container.NewClientFromConnectionString(connection, name, options)
		if err != nil { // whose text may have some of the key
			return nil, tell(frame.ErrUsage,
				"AZURE_STORAGE_CONNECTION_STRING cannot be read: it needs an account or an endpoint, and a key or a signature")
		}
		return azureStore{opened}, nil
	}
	account := s.Env("AZURE_STORAGE_ACCOUNT")
	if !azureAccount.MatchString(account) {
		return nil, tell(frame.ErrUsage,
			"azblob://%s needs its storage account: set AZURE_STORAGE_ACCOUNT to that, or AZURE_STORAGE_CONNECTION_STRING", name)
	}
	server := cmp.Or(s.Env("AZURE_STORAGE_SERVICE_ENDPOINT"), "https://"+account+".blob.core.windows.net")
	opened, err := azureLogin(s, account, strings.TrimSuffix(server, "/")+"/"+url.PathEscape(name), options)
	return azureStore{opened}, err
}

func azureLogin(s filesys.Settings, account, address string, options *container.ClientOptions) (_ *container.Client, err error) {
	switch key, signature := s.Env("AZURE_STORAGE_KEY"), s.Env("AZURE_STORAGE_SAS_TOKEN"); {
	case s.Anonymous:
		return container.NewClientWithNoCredential(address, options)
	case key != "":
		shared, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, tell(frame.ErrUsage, "AZURE_STORAGE_KEY is not an account's key, which is in base64")
		}
		return container.NewClientWithSharedKeyCredential(address, shared, options)
	case signature != "":
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(signature, "?"), options)
	}
	identity := &azureIdentity{login: login{advice: "AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or run az login"}}
	if secret := s.Env("AZURE_CLIENT_SECRET"); secret != "" { // which the library would look for only in the process's environment
		identity.tokens, err = azidentity.NewClientSecretCredential(s.Env("AZURE_TENANT_ID"), s.Env("AZURE_CLIENT_ID"), secret, nil)
	} else {
		identity.tokens, err = azidentity.NewDefaultAzureCredential(nil)
	}
	if err != nil {
		return nil, identity.check(err)
	}
	return container.NewClient(address, identity, options)
}

type azureIdentity struct {
	tokens azcore.TokenCredential
	login
}

func (i *azureIdentity) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := i.tokens.GetToken(ctx, options)
	return token, i.check(err)
}

func azureFailure(err error) error {
	if answer, is := errors.AsType[*azcore.ResponseError](err); is {
		return refusal{answer.StatusCode, answer.ErrorCode}
	}
	return err
}

func azureTag(etag *azcore.ETag) string { return unquoted(string(valueOf(etag))) }

// isAzureFolder is true of the folders of an account that has a hierarchical namespace.
func isAzureFolder(metadata map[string]*string) bool {
	for name, text := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") && valueOf(text) == "true" {
			return true
		}
	}
	return false
}

func (s azureStore) head(ctx context.Context, key string) (object, error) {
	out, err := s.NewBlobClient(key).GetProperties(ctx, nil)
	return object{key, valueOf(out.ContentLength), azureTag(out.ETag), isAzureFolder(out.Metadata)}, azureFailure(err)
}

func (s azureStore) list(ctx context.Context, l listing) (page []object, next string, err error) {
	var blobs []*container.BlobItem
	options := container.ListBlobsHierarchyOptions{
		Prefix: unlessEmpty(l.prefix), Marker: unlessEmpty(l.page), MaxResults: &l.most, Include: container.ListBlobsInclude{Metadata: true},
	}
	if l.delimiter == "" {
		flat := &container.ListBlobsFlatOptions{Prefix: options.Prefix, Marker: options.Marker, MaxResults: &l.most, Include: options.Include}
		out, listErr := s.NewListBlobsFlatPager(flat).NextPage(ctx)
		blobs, next, err = valueOf(out.Segment).BlobItems, valueOf(out.NextMarker), listErr
	} else {
		out, listErr := s.NewListBlobsHierarchyPager(l.delimiter, &options).NextPage(ctx)
		blobs, next, err = valueOf(out.Segment).BlobItems, valueOf(out.NextMarker), listErr
		for _, folder := range valueOf(out.Segment).BlobPrefixes {
			page = append(page, object{key: valueOf(folder.Name), folder: true})
		}
	}
	for _, item := range blobs {
		key, properties := valueOf(item.Name), valueOf(item.Properties)
		isFolder := isAzureFolder(item.Metadata) || strings.HasSuffix(key, "/")
		page = append(page, object{key, valueOf(properties.ContentLength), azureTag(properties.ETag), isFolder})
	}
	return page, next, azureFailure(err)
}

func azureCondition(when condition) *blob.AccessConditions {
	switch when {
	case whatever:
		return nil
	case absent:
		return &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}}
	}
	return &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(quoted(string(when))))}}
}

func (s azureStore) get(ctx context.Context, key string, part span) (download, error) {
	out, err := s.NewBlobClient(key).DownloadStream(ctx, &blob.DownloadStreamOptions{
		Range: blob.HTTPRange{Offset: part.offset, Count: part.length}, AccessConditions: azureCondition(condition(part.tag)),
	})
	return download{out.Body, azureTag(out.ETag), cmp.Or(valueOf(out.ContentLength), -1)}, azureFailure(err)
}

func (s azureStore) put(ctx context.Context, key string, data []byte, when condition) (string, error) {
	options := &blockblob.UploadOptions{AccessConditions: azureCondition(when)}
	out, err := s.NewBlockBlobClient(key).Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), options)
	return azureTag(out.ETag), azureFailure(err)
}

func (s azureStore) remove(ctx context.Context, key string) error {
	_, err := s.NewBlobClient(key).Delete(ctx, nil)
	return azureFailure(err)
}

// copy is mostly done at once, as it stays within the account.
func (s azureStore) copy(ctx context.Context, from object, to string) error {
	target := s.NewBlobClient(to)
	started, err := target.StartCopyFromURL(ctx, s.NewBlobClient(from.key).URL(), nil)
	status := valueOf(started.CopyStatus)
	for pause := 50 * time.Millisecond; err == nil && status == blob.CopyStatusTypePending; pause = min(2*pause, 2*time.Second) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		var now blob.GetPropertiesResponse
		now, err = target.GetProperties(ctx, nil)
		status = valueOf(now.CopyStatus)
	}
	if err == nil && status != blob.CopyStatusTypeSuccess {
		return lost{fmt.Errorf("the server's copy has ended as %q", status)}
	}
	return azureFailure(err)
}

// azureUpload is some blocks. Those that are never committed are discarded after a week.
type azureUpload struct {
	*blockblob.Client
	// id keeps them apart from those of other uploads to the same name.
	id string
}

func (s azureStore) begin(_ context.Context, key string) (upload, error) {
	return azureUpload{s.NewBlockBlobClient(key), rand.Text()}, nil
}

func (azureUpload) inOrder() bool               { return false }
func (azureUpload) abort(context.Context) error { return nil }

func (u azureUpload) block(number int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%07d", u.id, number))
}

func (u azureUpload) send(ctx context.Context, p part) error {
	_, err := u.StageBlock(ctx, u.block(p.number), streaming.NopCloser(bytes.NewReader(p.data)), nil)
	return azureFailure(err)
}

func (u azureUpload) finish(ctx context.Context, parts int) error {
	blocks := make([]string, parts)
	for i := range blocks {
		blocks[i] = u.block(i + 1)
	}
	_, err := u.CommitBlockList(ctx, blocks, nil)
	return azureFailure(err)
}
