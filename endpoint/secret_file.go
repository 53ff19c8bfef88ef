package endpoint

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// cloudSecrets are the secret variables of each bucket's scheme, which any kind of file may have in its path.
var cloudSecrets = map[string][]string{
	"s3://":     {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"},
	"azblob://": {"AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_CONNECTION_STRING", "AZURE_CLIENT_SECRET"},
}

// secretsOf names the variables that may have an endpoint's secrets.
func secretsOf(k kind, text string) []string {
	for scheme, names := range cloudSecrets {
		if k.secrets == nil && strings.Contains(text, scheme) {
			return names
		}
	}
	return k.secrets
}

// SecretsOfBucket names those of a bucket's URL, for [Opener.WithSecrets]. A path has none.
func SecretsOfBucket(url string) []string { return slices.Clone(secretsOf(kind{}, url)) }

// WithSecrets gives an opener whose Env also finds some variables in files. One that is empty or not set is read from the file
// that NAME_FILE names, or else from systemd's credential NAME. [Opener.Open] does this for the secrets of its endpoint.
func (o Opener) WithSecrets(names ...string) (Opener, error) {
	found, others := map[string]string{}, o.lookUp
	for _, name := range names {
		secret, set, err := o.secret(name)
		if err != nil {
			return o, err
		} else if set {
			found[name] = secret
		}
	}
	o.Env = func(name string) (string, bool) {
		if secret, ok := found[name]; ok {
			return secret, true
		}
		return others(name)
	}
	return o, nil
}

func (o Opener) secret(name string) (secret string, set bool, err error) {
	if secret, set = o.lookUp(name); secret != "" {
		return secret, true, nil
	} else if path := o.env(name + "_FILE"); path != "" {
		secret, err = readSecret(path, "the file that "+name+"_FILE names")
		return secret, true, err
	} else if folder := o.env("CREDENTIALS_DIRECTORY"); folder != "" {
		if secret, err = readSecret(filepath.Join(folder, name), "systemd's credential "+name); !errors.Is(err, fs.ErrNotExist) {
			return secret, true, err
		}
	}
	return "", set, nil
}

// readSecret leaves out the line ends that editors and echo put after a secret.
// Its errors call the file by what, since a secret may have been written in the place of its path.
func readSecret(path, what string) (string, error) {
	const longest = 64 << 10
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(withoutBOM(file), longest+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	switch secret := strings.TrimRight(string(text), "\r\n"); {
	case err != nil:
		return "", frame.Errorf(frame.ErrUsage, "%s cannot be read (%w): check its path, and that this user may read it", what, err)
	case secret == "":
		return "", frame.Errorf(frame.ErrUsage, "%s is empty: put the secret in it", what)
	case len(text) > longest:
		return "", frame.Errorf(frame.ErrUsage, "%s has over 64 KiB: it should hold the secret, and nothing else", what)
	default:
		return secret, nil
	}
}
