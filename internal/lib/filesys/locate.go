package filesys

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// Settings are what a place may need to know beside its path. The zero value reads, with the process's environment.
type Settings struct {
	// Env gives the value of a variable, such as a cloud's key. Nil is the process's environment.
	Env func(name string) string
	// TempDir is the folder for temporary copies. Empty is the system's.
	TempDir string
	// Target says that the path is to be written.
	Target bool
	// Anonymous reaches a public bucket with no login.
	Anonymous bool
}

// Remote finds the place of a URL. Package remote sets it, so that only the programs which import that link the clouds' libraries.
var Remote = func(_ Settings, written string) (FS, error) {
	return nil, frame.Errorf(frame.ErrUnsupported, "%s is not a path on this machine, and this program has no support for buckets or web addresses",
		Shown(written))
}

// Locate is [Settings.Locate] with the defaults.
func Locate(written string) (FS, string, error) { return Settings{}.Locate(written) }

// Locate finds the place of a path or URL as a user wrote it, and its name there. It reads no file, and asks no server.
// The caller passes the place to [Close].
func (s Settings) Locate(written string) (fsys FS, name string, err error) {
	if s.Env == nil {
		s.Env = os.Getenv
	}
	if name, err = Name(written); err != nil {
		return nil, "", err
	}
	switch {
	case IsURL(written):
		fsys, err = Remote(s, written)
	case isPipe(written, s.Target):
		return s.pipe(written, name)
	default:
		fsys = Local
	}
	if archive := archiveIn(name); archive != "" && err == nil {
		fsys, err = s.unzipping(fsys, archive)
	}
	return fsys, name, err
}

var (
	urlStart = regexp.MustCompile(`^(s3|gs|azblob|https?)://`)
	// cleanedURL is what package path makes of a URL.
	cleanedURL = regexp.MustCompile(`^(s3|gs|azblob|https?):/([^/])`)
	login      = regexp.MustCompile(`(?s)^([a-z0-9]+://)[^/]*@`)
	// looseLogin is one whose password has a slash in it, as keys do.
	looseLogin = regexp.MustCompile(`(?s)^([a-z0-9]+://)[^/:\[]*:(?:\d*[^\d/].*|/.*)@`)
	// bucketQuery is told from the ? of a pattern by the = after it.
	bucketQuery = regexp.MustCompile(`(?s)\?[^/]*=.*`)
)

// IsURL reports whether a path is that of a bucket or a web address.
func IsURL(written string) bool { return urlStart.MatchString(written) }

// IsWeb reports whether a path is a web address.
func IsWeb(written string) bool { return IsURL(written) && strings.HasPrefix(written, "http") }

// Shown is a path for messages and stored state: a URL loses its login and its query.
func Shown(written string) string {
	if !IsURL(written) {
		return written
	}
	if !IsWeb(written) {
		written = bucketQuery.ReplaceAllString(written, "")
	} else if at := strings.IndexAny(written, "?#"); at >= 0 {
		written = written[:at]
	}
	return login.ReplaceAllString(looseLogin.ReplaceAllString(written, "$1"), "$1")
}

// Name is the name of a path in its place.
func Name(written string) (string, error) {
	if !IsURL(written) {
		name, err := filepath.Abs(written)
		return filepath.ToSlash(name), err
	}
	scheme, rest, _ := strings.Cut(written, "://")
	host, within, _ := strings.Cut(rest, "/")
	switch {
	case IsWeb(written):
		u, err := url.Parse(written)
		if err != nil || u.Hostname() == "" { // and its text may have a secret anywhere
			return "", frame.Errorf(frame.ErrUsage, "the URL is not of the form %s://host/path/file.csv", scheme)
		}
		if host, within = u.Host, u.Path; path.Clean("/"+within) == "/" {
			within = "index"
		}
	case Shown(written) != written:
		return "", frame.Errorf(frame.ErrUsage, "the URL of a bucket cannot have a key or signature: set those in the environment, or use --env-file. "+
			"A signed URL is read as it was given, with https://")
	case strings.ContainsAny(host, ":*?[{ ") || strings.Trim(host, ".") == "":
		return "", frame.Errorf(frame.ErrUsage, "the URL is not of the form %s://bucket/path", scheme)
	}
	return scheme + "://" + host + strings.TrimSuffix(path.Clean("/"+within), "/"), nil
}

// Join is [path.Join] for names, which may be URLs.
func Join(names ...string) string { return asURL(path.Join(names...)) }

// Dir is [path.Dir] for names, which may be URLs.
func Dir(name string) string { return asURL(path.Dir(name)) }

func asURL(cleaned string) string {
	if !strings.Contains(cleaned, ":/") {
		return cleaned
	}
	return cleanedURL.ReplaceAllString(cleaned, "$1://$2")
}
