package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

type s3Store struct {
	client *s3.Client
	bucket *string
	// region is the bucket's, once the server has named another than the settings.
	region atomic.Pointer[string]
	// amazons says that the server is Amazon's own.
	amazons bool
}

// awsOptions pass on the variables that the library would look for only in the process's environment.
func awsOptions(env func(string) string) []func(*config.LoadOptions) error {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(cmp.Or(env("AWS_REGION"), env("AWS_DEFAULT_REGION"))), config.WithDefaultRegion("us-east-1"),
		config.WithSharedConfigProfile(env("AWS_PROFILE")), config.WithLogger(logging.Nop{}),
	}
	if id, key := env("AWS_ACCESS_KEY_ID"), env("AWS_SECRET_ACCESS_KEY"); id != "" && key != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, key, env("AWS_SESSION_TOKEN"))))
	}
	if file := env("AWS_CONFIG_FILE"); file != "" {
		options = append(options, config.WithSharedConfigFiles([]string{file}))
	}
	if file := env("AWS_SHARED_CREDENTIALS_FILE"); file != "" {
		options = append(options, config.WithSharedCredentialsFiles([]string{file}))
	}
	if strings.EqualFold(env("AWS_EC2_METADATA_DISABLED"), "true") {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	return options
}

func connectS3(s filesys.Settings, c *client, bucket string) (store, error) {
	settings, err := config.LoadDefaultConfig(context.Background(), awsOptions(s.Env)...)
	if err != nil {
		return nil, tell(frame.ErrUsage, "the settings of AWS cannot be used: %s", err.Error())
	}
	if own, is := settings.HTTPClient.(*awshttp.BuildableClient); is {
		c.transport.TLSClientConfig = own.GetTransport().TLSClientConfig // which has any AWS_CA_BUNDLE
	}
	endpoint := cmp.Or(s.Env("AWS_ENDPOINT_URL_S3"), s.Env("AWS_ENDPOINT_URL"))
	if strings.EqualFold(s.Env("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), "true") {
		endpoint = ""
	} else if endpoint != "" && (!filesys.IsWeb(endpoint) || filesys.Shown(endpoint) != endpoint) {
		return nil, tell(frame.ErrUsage, "AWS_ENDPOINT_URL is not of the form https://host:port")
	}
	st := &s3Store{bucket: &bucket}
	st.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.HTTPClient, o.Retryer, o.ContinueHeaderThresholdBytes = c, aws.NopRetryer{}, -1
		// Many other servers know neither the newer checksums, nor a bucket's name as a host's.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.BaseEndpoint = cmp.Or(unlessEmpty(endpoint), o.BaseEndpoint)
		st.amazons = o.BaseEndpoint == nil || strings.Contains(*o.BaseEndpoint, ".amazonaws.com")
		if o.UsePathStyle, o.Credentials = !st.amazons, explained(settings.Credentials); s.Anonymous {
			o.Credentials = aws.AnonymousCredentials{}
		}
	})
	return st, nil
}

func explained(provider aws.CredentialsProvider) aws.CredentialsProvider {
	l := &login{advice: "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"}
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		keys, err := provider.Retrieve(ctx)
		if _, mayShowKeys := errors.AsType[*processcreds.ProviderError](err); mayShowKeys {
			err = errors.New("the profile's credential_process has failed, or what it prints cannot be read")
		}
		return keys, l.check(err)
	})
}

func (s *s3Store) inRegion(o *s3.Options) { o.Region = cmp.Or(valueOf(s.region.Load()), o.Region) }

// failure also learns the bucket's region from an answer that names it, and has the request tried again there.
func (s *s3Store) failure(err error) error {
	answer, answered := errors.AsType[*awshttp.ResponseError](err)
	if _, cut := errors.AsType[lost](err); !answered || cut || answer.HTTPStatusCode() == 0 {
		return err
	}
	r := refusal{status: answer.HTTPStatusCode()}
	if coded, is := errors.AsType[smithy.APIError](err); is {
		r.code = coded.ErrorCode()
	}
	if region := answer.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && (r.status == 301 || r.status == 307 || r.status == 400) {
		if asked := answer.Response.Request; asked == nil || !strings.Contains(asked.Header.Get("Authorization")+asked.URL.Host, region) {
			s.region.Store(&region)
			return lost{fmt.Errorf("the bucket is in the region %.30q", region)}
		}
	}
	return r
}

// asBytes gives a body S3's own default type. With the library's, SeaweedFS gzips each part, and unpacks all of it for every range.
var asBytes = s3.WithAPIOptions(smithyhttp.SetHeaderValue("Content-Type", "binary/octet-stream"))

// digest is what Amazon asks for in buckets that lock their objects.
func (s *s3Store) digest(data []byte) *string {
	if !s.amazons {
		return nil
	}
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

func (s *s3Store) head(ctx context.Context, key string) (object, error) {
	out, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: s.bucket, Key: &key}, s.inRegion)
	if err != nil {
		return object{}, s.failure(err)
	}
	return object{key: key, size: valueOf(out.ContentLength), tag: unquoted(valueOf(out.ETag))}, nil
}

func (s *s3Store) list(ctx context.Context, l listing) (page []object, next string, err error) {
	out, err := s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: s.bucket, Prefix: &l.prefix, Delimiter: unlessEmpty(l.delimiter), ContinuationToken: unlessEmpty(l.page), MaxKeys: &l.most,
	}, s.inRegion)
	if err != nil {
		return nil, "", s.failure(err)
	}
	for _, o := range out.Contents {
		key := valueOf(o.Key)
		page = append(page, object{key, valueOf(o.Size), unquoted(valueOf(o.ETag)), strings.HasSuffix(key, "/")})
	}
	for _, folder := range out.CommonPrefixes {
		page = append(page, object{key: valueOf(folder.Prefix), folder: true})
	}
	if !valueOf(out.IsTruncated) {
		return page, "", nil
	} else if valueOf(out.NextContinuationToken) == "" {
		return nil, "", errors.New("the server lists only some of the files, and has no way to ask for the rest")
	}
	return page, *out.NextContinuationToken, nil
}

func rangeOf(offset, length int64) string { return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1) }

func (s *s3Store) get(ctx context.Context, key string, part span) (download, error) {
	in := &s3.GetObjectInput{Bucket: s.bucket, Key: &key}
	if part.length > 0 {
		in.Range = new(rangeOf(part.offset, part.length))
	}
	if part.tag != "" {
		in.IfMatch = new(quoted(part.tag))
	}
	out, err := s.client.GetObject(ctx, in, s.inRegion)
	if err != nil {
		return download{}, s.failure(err)
	}
	return download{out.Body, unquoted(valueOf(out.ETag)), cmp.Or(valueOf(out.ContentLength), -1)}, nil
}

func (s *s3Store) put(ctx context.Context, key string, data []byte, when condition) (string, error) {
	in := &s3.PutObjectInput{Bucket: s.bucket, Key: &key, Body: bytes.NewReader(data), ContentMD5: s.digest(data)}
	if when == absent {
		in.IfNoneMatch = new("*")
	} else if when != whatever {
		in.IfMatch = new(quoted(string(when)))
	}
	out, err := s.client.PutObject(ctx, in, s.inRegion, asBytes)
	if err != nil {
		return "", s.failure(err)
	}
	return unquoted(valueOf(out.ETag)), nil
}

func (s *s3Store) remove(ctx context.Context, key string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: &key}, s.inRegion)
	return s.failure(err)
}

// copiedAtOnce is far below S3's limit of 5 GiB, so that a server answers well within the stall limit.
var copiedAtOnce int64 = 256 << 20

func (s *s3Store) copy(ctx context.Context, from object, to string) error {
	source := new(strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(*s.bucket + "/" + from.key)))
	if from.size <= copiedAtOnce {
		_, err := s.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: s.bucket, Key: &to, CopySource: source}, s.inRegion)
		return s.failure(err)
	}
	u, err := s.newUpload(ctx, to)
	if err != nil {
		return err
	}
	parts := int((from.size-1)/copiedAtOnce) + 1
	copying, sound := errgroup.WithContext(ctx)
	copying.SetLimit(8)
	for i := range parts {
		offset := int64(i) * copiedAtOnce
		copying.Go(func() error {
			return do(sound, "s3://"+*s.bucket+"/"+to, func() error {
				return u.copyPart(sound, i+1, source, rangeOf(offset, min(copiedAtOnce, from.size-offset)))
			})
		})
	}
	if err = copying.Wait(); err == nil {
		err = u.finish(ctx, parts)
	}
	if err != nil {
		_ = u.abort(context.WithoutCancel(ctx)) // what that leaves never shows
	}
	return err
}

type s3Upload struct {
	*s3Store
	key, id *string
	// tags has each part's ETag, by its number.
	tags sync.Map
}

func (s *s3Store) begin(ctx context.Context, key string) (upload, error) {
	return s.newUpload(ctx, key)
}

func (s *s3Store) newUpload(ctx context.Context, key string) (*s3Upload, error) {
	out, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: s.bucket, Key: &key}, s.inRegion)
	if err != nil {
		return nil, s.failure(err)
	}
	return &s3Upload{s3Store: s, key: &key, id: out.UploadId}, nil
}

func (*s3Upload) inOrder() bool { return false }

func (u *s3Upload) send(ctx context.Context, p part) error {
	out, err := u.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: u.bucket, Key: u.key, UploadId: u.id, PartNumber: new(int32(p.number)), Body: bytes.NewReader(p.data), ContentMD5: u.digest(p.data),
	}, u.inRegion, asBytes)
	if err == nil {
		u.tags.Store(p.number, out.ETag)
	}
	return u.failure(err)
}

func (u *s3Upload) copyPart(ctx context.Context, number int, source *string, bytes string) error {
	out, err := u.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
		Bucket: u.bucket, Key: u.key, UploadId: u.id, PartNumber: new(int32(number)), CopySource: source, CopySourceRange: &bytes,
	}, u.inRegion)
	if err == nil {
		u.tags.Store(number, valueOf(out.CopyPartResult).ETag)
	}
	return u.failure(err)
}

func (u *s3Upload) finish(ctx context.Context, parts int) error {
	all := &types.CompletedMultipartUpload{}
	for number := 1; number <= parts; number++ {
		tag, _ := u.tags.Load(number)
		all.Parts = append(all.Parts, types.CompletedPart{PartNumber: new(int32(number)), ETag: tag.(*string)})
	}
	in := &s3.CompleteMultipartUploadInput{Bucket: u.bucket, Key: u.key, UploadId: u.id, MultipartUpload: all}
	_, err := u.client.CompleteMultipartUpload(ctx, in, u.inRegion)
	return u.failure(err)
}

func (u *s3Upload) abort(ctx context.Context) error {
	_, err := u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: u.bucket, Key: u.key, UploadId: u.id}, u.inRegion)
	return u.failure(err)
}
