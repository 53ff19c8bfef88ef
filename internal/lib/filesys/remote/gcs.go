package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// gcsStore speaks the JSON API itself, and takes only its login from Google's libraries. Their client would add
// twice as much to the program as those of the other two clouds together. An object's tag is its generation.
type gcsStore struct {
	client *client
	// objects and uploads are the URLs of the bucket's two collections.
	objects, uploads, bucket string
	// tokens is nil where no login is needed.
	tokens oauth2.TokenSource
	login  login
}

func connectGCS(s filesys.Settings, c *client, bucket string) (_ store, err error) {
	emulator := strings.TrimSuffix(s.Env("STORAGE_EMULATOR_HOST"), "/")
	server := cmp.Or(emulator, "https://storage.googleapis.com")
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	st := &gcsStore{client: c, bucket: url.PathEscape(bucket)}
	st.objects, st.uploads = server+"/storage/v1/b/"+st.bucket+"/o", server+"/upload/storage/v1/b/"+st.bucket+"/o"
	st.login.advice = "GOOGLE_APPLICATION_CREDENTIALS to a key's file, or run gcloud auth application-default login"
	keyFile := s.Env("GOOGLE_APPLICATION_CREDENTIALS")
	if s.Anonymous || emulator != "" && keyFile == "" {
		return st, nil
	} else if st.tokens, err = googleTokens(keyFile); err != nil {
		return nil, st.login.check(err)
	}
	return st, nil
}

func googleTokens(keyFile string) (oauth2.TokenSource, error) {
	const scope = "https://www.googleapis.com/auth/devstorage.read_write"
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: time.Minute}) // which the tokens keep
	if keyFile == "" {
		return google.DefaultTokenSource(ctx, scope)
	}
	text, err := os.ReadFile(keyFile)
	var key struct{ Type google.CredentialsType }
	if err != nil || json.Unmarshal(text, &key) != nil { // and the variable may have the key itself
		return nil, errors.New("GOOGLE_APPLICATION_CREDENTIALS is not the path of a JSON file that can be read")
	}
	found, err := google.CredentialsFromJSONWithType(ctx, text, key.Type, scope)
	if err != nil {
		return nil, err
	}
	return found.TokenSource, nil
}

// resumeIncomplete answers each part of an upload but the last.
const resumeIncomplete = http.StatusPermanentRedirect

// send makes a request. Its headers are names and values in turn.
func (s *gcsStore) send(ctx context.Context, method, address string, body []byte, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if s.tokens != nil {
		token, err := s.tokens.Token()
		if err := s.login.check(err); err != nil {
			return nil, err
		}
		token.SetAuthHeader(request)
	}
	response, err := s.client.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices || response.StatusCode == resumeIncomplete && method == http.MethodPut {
		return response, err
	}
	defer response.Body.Close()
	var answer struct {
		Error struct{ Errors []struct{ Reason string } }
	}
	r := refusal{status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) == nil && len(answer.Error.Errors) > 0 {
		r.code = answer.Error.Errors[0].Reason
	}
	return nil, r
}

// ask is send for an answer in JSON. With nil, it passes over that.
func (s *gcsStore) ask(ctx context.Context, answer any, method, address string, body []byte, headers ...string) (*http.Response, error) {
	response, err := s.send(ctx, method, address, body, headers...)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && answer != nil {
		err = json.Unmarshal(text, answer)
	}
	return response, err
}

// missing says what it is that was not found, as the server's answer does not.
func missing(code string, err error) error {
	if r, is := errors.AsType[refusal](err); is && (r.status == http.StatusNotFound || r.status == http.StatusGone) {
		return refusal{r.status, code}
	}
	return err
}

type gcsObject struct {
	Name             string
	Size, Generation json.Number
}

func (o gcsObject) object() object {
	size, _ := o.Size.Int64() // which an empty object may lack
	return object{o.Name, size, o.Generation.String(), strings.HasSuffix(o.Name, "/")}
}

func (s *gcsStore) urlOf(key string) string { return s.objects + "/" + url.PathEscape(key) }

func (s *gcsStore) head(ctx context.Context, key string) (object, error) {
	var o gcsObject
	_, err := s.ask(ctx, &o, http.MethodGet, s.urlOf(key), nil)
	return o.object(), err
}

func (s *gcsStore) list(ctx context.Context, l listing) (page []object, next string, err error) {
	var answer struct {
		Items         []gcsObject
		Prefixes      []string
		NextPageToken string
	}
	asked := url.Values{"maxResults": {fmt.Sprint(l.most)}, "fields": {"items(name,size,generation),prefixes,nextPageToken"}}
	for name, text := range map[string]string{"prefix": l.prefix, "delimiter": l.delimiter, "pageToken": l.page} {
		if text != "" {
			asked.Set(name, text)
		}
	}
	_, err = s.ask(ctx, &answer, http.MethodGet, s.objects+"?"+asked.Encode(), nil)
	for _, o := range answer.Items {
		page = append(page, o.object())
	}
	for _, prefix := range answer.Prefixes {
		page = append(page, object{key: prefix, folder: true})
	}
	return page, answer.NextPageToken, missing(noBucket, err)
}

func (s *gcsStore) get(ctx context.Context, key string, part span) (download, error) {
	address, headers := s.urlOf(key)+"?alt=media", []string{"Accept-Encoding", "gzip"} // or one that is stored so is unpacked, and has no ranges
	if part.tag != "" {
		address += "&ifGenerationMatch=" + url.QueryEscape(part.tag)
	}
	if part.length > 0 {
		headers = append(headers, "Range", rangeOf(part.offset, part.length))
	}
	response, err := s.send(ctx, http.MethodGet, address, nil, headers...)
	if err != nil {
		return download{}, err
	}
	got := download{response.Body, response.Header.Get("X-Goog-Generation"), response.ContentLength}
	if got.length < 0 && response.StatusCode == http.StatusPartialContent {
		got.length = part.length
	}
	return got, nil
}

const bytesType = "application/octet-stream"

func (s *gcsStore) put(ctx context.Context, key string, data []byte, when condition) (string, error) {
	asked := url.Values{"uploadType": {"media"}, "name": {key}}
	if when == absent {
		when = "0"
	}
	if when != whatever {
		asked.Set("ifGenerationMatch", string(when))
	}
	var o gcsObject
	_, err := s.ask(ctx, &o, http.MethodPost, s.uploads+"?"+asked.Encode(), data, "Content-Type", bytesType)
	return o.Generation.String(), missing(noBucket, err)
}

func (s *gcsStore) remove(ctx context.Context, key string) error {
	_, err := s.ask(ctx, nil, http.MethodDelete, s.urlOf(key), nil)
	return err
}

func (s *gcsStore) copy(ctx context.Context, from object, to string) error {
	address := s.urlOf(from.key) + "/rewriteTo/b/" + s.bucket + "/o/" + url.PathEscape(to)
	for more := ""; ; {
		var answer struct {
			Done         bool
			RewriteToken string
		}
		if _, err := s.ask(ctx, &answer, http.MethodPost, address+more, []byte("{}"), "Content-Type", "application/json"); err != nil || answer.Done {
			return err
		} else if answer.RewriteToken == "" {
			return errors.New("the server has left a copy unfinished")
		}
		more = "?rewriteToken=" + url.QueryEscape(answer.RewriteToken)
	}
}

// gcsUpload is a resumable upload. Its last part finishes it, and one that is left unfinished is discarded after a week.
type gcsUpload struct {
	*gcsStore
	session string
}

func (s *gcsStore) begin(ctx context.Context, key string) (upload, error) {
	address := s.uploads + "?" + url.Values{"uploadType": {"resumable"}, "name": {key}}.Encode()
	response, err := s.ask(ctx, nil, http.MethodPost, address, []byte("{}"), "Content-Type", "application/json", "X-Upload-Content-Type", bytesType)
	if err != nil {
		return nil, missing(noBucket, err)
	}
	return gcsUpload{s, response.Header.Get("Location")}, nil
}

func (gcsUpload) inOrder() bool { return true }

// send may be repeated, as the server passes over the bytes that it has.
func (u gcsUpload) send(ctx context.Context, p part) error {
	end, total := p.offset+int64(len(p.data)), "*"
	if p.last {
		total = strconv.FormatInt(end, 10)
	}
	response, err := u.ask(ctx, nil, http.MethodPut, u.session, p.data, "Content-Range", fmt.Sprintf("bytes %d-%d/%s", p.offset, end-1, total))
	if err == nil && response.StatusCode == resumeIncomplete && (p.last || response.Header.Get("Range") != rangeOf(0, end)) {
		return lost{errors.New("the server has stored only some of what it was sent")}
	}
	return missing(noUpload, err)
}

func (gcsUpload) finish(context.Context, int) error { return nil }

func (u gcsUpload) abort(ctx context.Context) error {
	_, err := u.ask(ctx, nil, http.MethodDelete, u.session, nil)
	return err
}
