package endpoint

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/xgtclient"
)

const xgtScheme, xgtSecureScheme = "xgt://", "xgt+s://"

var xgtKind = kind{
	secrets: []string{"XGT_PASSWORD", "XGT_TOKEN"},
	written: "xgt://user@host:4367/namespace",
	matches: isXGT,
	open: func(ctx context.Context, o Opener, spec Spec, _ Access) (Endpoint, error) {
		config, err := o.xgtConfig(spec)
		if err != nil {
			return Endpoint{}, err
		}
		client, err := WithXGTPassword(o, config, func(config xgtclient.Config) (*xgtclient.Client, error) { return xgtclient.Dial(ctx, config) })
		return Endpoint{Closer: client, Kind: "xGT", Namespace: config.Namespace}, err
	},
}

func isXGT(text string) bool {
	return strings.HasPrefix(text, xgtScheme) || strings.HasPrefix(text, xgtSecureScheme)
}

// WithXGTPassword connects, and if a password is wanted and none was given, asks for it and connects again.
func WithXGTPassword[T any](o Opener, config xgtclient.Config, connect func(xgtclient.Config) (T, error)) (T, error) {
	return withPrompt(o, config.Password, "XGT_PASSWORD", "Password at "+config.Address+": ", func(password string) (T, error) {
		config.Password = password
		return connect(config)
	})
}

// Server reads the address of a graphferry serve: host:port, or an xGT endpoint, which may be a saved one.
func (o Opener) Server(text string) (xgtclient.Config, error) {
	if !strings.HasPrefix(text, "@") && !strings.Contains(text, "://") {
		text = schemeFor(text) + text
	}
	spec, k, err := o.resolve(text)
	if err != nil || !isXGT(spec.Text) {
		return xgtclient.Config{}, cmp.Or(err, frame.Errorf(frame.ErrUsage, "write a server as host:port, or as xgt+s://user@host:port for TLS"))
	}
	if o, err = o.WithSecrets(k.secrets...); err != nil {
		return xgtclient.Config{}, err
	}
	return o.xgtConfig(spec)
}

// schemeFor keeps a login off the network: a server that other machines can reach has TLS.
func schemeFor(address string) string {
	u, _, _, err := parseURL(xgtScheme + address)
	if err != nil || strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback() {
		return xgtScheme
	}
	return xgtSecureScheme
}

func (o Opener) xgtConfig(spec Spec) (xgtclient.Config, error) {
	u, user, password, err := parseURL(spec.Text)
	if err != nil {
		return xgtclient.Config{}, err
	}
	config := xgtclient.Config{
		Address: u.Host, Namespace: strings.Trim(u.Path, "/"),
		User: cmp.Or(user, spec.User), Password: cmp.Or(password, spec.Password), Token: spec.Token,
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Fragment != "" {
		return config, frame.Errorf(frame.ErrUsage, "in the options of an xGT URL, write %%, ; and # as %%25, %%3B and %%23")
	}
	if !options.Has("cert") { // which is a login by itself
		config.User = cmp.Or(config.User, o.env("XGT_USERNAME"))
	}
	if config.Password == "" && config.Token == "" && (config.User != "" || !options.Has("cert")) {
		config.Password, config.Token = o.env("XGT_PASSWORD"), o.env("XGT_TOKEN")
	}
	if config.TLS, err = tlsOf(spec.Text, xgtSecureScheme, options); err != nil {
		return config, err
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if err := setXGTOption(&config, name, options.Get(name)); err != nil {
			return config, err
		}
	}
	return config, nil
}

func setXGTOption(config *xgtclient.Config, name, text string) (err error) {
	switch name {
	case "transaction_size":
		if config.TransactionSize, err = strconv.Atoi(text); err != nil {
			return frame.Errorf(frame.ErrUsage, "the option transaction_size is a number of rows")
		}
	case "row_filter":
		config.Reshape.RowFilter = text
	case "column_mapping":
		config.Reshape.ByName, config.Reshape.ByIndex = map[string]string{}, map[string]int64{}
		for pair := range strings.SplitSeq(text, ",") {
			column, from, ok := strings.Cut(pair, ":")
			if index, err := strconv.ParseInt(from, 10, 64); err == nil {
				config.Reshape.ByIndex[column] = index
			} else if config.Reshape.ByName[column] = from; !ok {
				return frame.Errorf(frame.ErrUsage, "write the option column_mapping as targetColumn:sourceColumn,targetColumn:0")
			}
		}
	default:
		return frame.Errorf(frame.ErrUsage, "the options of an xGT URL are ca, cert, key, server_name, transaction_size, row_filter and column_mapping")
	}
	return nil
}
