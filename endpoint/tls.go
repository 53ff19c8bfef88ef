package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/certs"
)

// tlsOptions are those of a URL that clientTLS reads.
var tlsOptions = []string{"ca", "cert", "key", "server_name"}

// tlsOf takes the options for TLS out of a URL's. Without the secure scheme it gives nil, and refuses them.
func tlsOf(text, secureScheme string, options url.Values) (config *tls.Config, err error) {
	if strings.HasPrefix(text, secureScheme) {
		config, err = clientTLS(options)
	} else if at := slices.IndexFunc(tlsOptions, options.Has); at >= 0 {
		err = frame.Errorf(frame.ErrUsage, "the option %s is for TLS: write the URL with %s", tlsOptions[at], secureScheme)
	}
	for _, name := range tlsOptions {
		options.Del(name)
	}
	return config, err
}

func clientTLS(options url.Values) (*tls.Config, error) {
	if options.Has("ca") && options.Get("ca") == "" {
		return nil, frame.Errorf(frame.ErrUsage, "the option ca is empty: give it the PEM file of the authorities to trust, or leave it out")
	}
	config, err := certs.Client(options.Get("ca"), options.Get("cert"), options.Get("key"))
	if err == nil {
		config.ServerName = options.Get("server_name")
	}
	return config, err
}

// ReadAuthorities reads the certificates to trust from a PEM file.
func ReadAuthorities(path string) (*x509.CertPool, error) { return certs.Authorities(path) }
