package mysqlsrc

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/go-sql-driver/mysql"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/certs"
	"github.com/graphferry/graphferry/internal/lib/sqldb"
)

// Schemes are those of the URLs.
var Schemes = []string{"mysql", "mariadb"}

// Config says how to reach a database.
type Config struct {
	// URL is such as "mysql://ada@host:3306/shop?ssl-mode=VERIFY_IDENTITY". Its options are those of MySQL's own
	// client: socket, ssl-mode, ssl-ca, ssl-cert, ssl-key and enable-cleartext-plugin.
	URL string
	// User and Password count where the URL has none.
	User, Password string
	// Env looks up MYSQL_PWD, MYSQL_HOST, MYSQL_TCP_PORT and MYSQL_UNIX_PORT, which count where all else is silent. Nil is [os.Getenv].
	Env func(name string) string
	// Allocator gives the batches their memory. Nil is Arrow's default.
	Allocator memory.Allocator
}

var (
	optionNames = []string{"user", "password", "socket", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "enable-cleartext-plugin", "charset"}
	sslModes    = []string{"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}
)

// optionsOf knows each option however other clients spell it, as ssl_mode or sslMode.
func optionsOf(u sqldb.URL) (map[string]string, error) {
	options, bare := map[string]string{}, strings.NewReplacer("-", "", "_", "").Replace
	for given, value := range u.Options {
		at := slices.IndexFunc(optionNames, func(name string) bool { return strings.EqualFold(bare(name), bare(given)) })
		if at < 0 {
			return nil, frame.Errorf(frame.ErrUsage, "%w", kit.Unknown("option of a MySQL URL", given, optionNames))
		}
		options[optionNames[at]] = value
	}
	return options, nil
}

// settings works out all that a connection needs. Text always travels as utf8mb4, whatever charset says.
func (c Config) settings(u sqldb.URL) (*mysql.Config, error) {
	options, err := optionsOf(u)
	if err != nil {
		return nil, err
	}
	env := c.Env
	if env == nil {
		env = os.Getenv
	}
	s := mysql.NewConfig()
	s.User, s.DBName = cmp.Or(u.User, options["user"], c.User, env("USER")), u.Database
	s.Passwd = cmp.Or(u.Password, options["password"], c.Password, env("MYSQL_PWD"))
	// The server says how large a packet may be.
	s.MaxAllowedPacket, s.Timeout, s.Logger = 0, sqldb.LoginLimit, &mysql.NopLogger{}
	s.DialFunc = dial
	address := url.URL{Host: u.Host}
	host, port := cmp.Or(address.Hostname(), env("MYSQL_HOST"), "localhost"), cmp.Or(address.Port(), env("MYSQL_TCP_PORT"), "3306")
	if s.Net, s.Addr = "tcp", net.JoinHostPort(host, port); u.Host == "" {
		options["socket"] = cmp.Or(options["socket"], env("MYSQL_UNIX_PORT"))
	}
	if options["socket"] != "" {
		s.Net, s.Addr = "unix", options["socket"]
	}
	if err := secure(s, host, options); err != nil {
		return nil, err
	}
	if s.AllowCleartextPasswords, _ = strconv.ParseBool(options["enable-cleartext-plugin"]); s.AllowCleartextPasswords {
		if s.Net != "unix" && (s.TLS == nil || s.AllowFallbackToPlaintext) {
			return nil, frame.Errorf(frame.ErrUsage, "enable-cleartext-plugin sends the password in clear text: add ssl-mode=VERIFY_IDENTITY")
		}
	}
	return s, s.Apply(mysql.Charset("utf8mb4", ""))
}

// secure sets TLS up as MySQL's own client does.
func secure(s *mysql.Config, host string, options map[string]string) (err error) {
	mode := "PREFERRED"
	if options["ssl-ca"] != "" {
		mode = "VERIFY_CA"
	} else if s.Net == "unix" {
		mode = "DISABLED"
	}
	if mode = strings.ToUpper(cmp.Or(options["ssl-mode"], mode)); !slices.Contains(sslModes, mode) {
		return frame.Errorf(frame.ErrUsage, "ssl-mode must be one of %s", strings.Join(sslModes, ", "))
	} else if mode == "DISABLED" {
		return nil
	}
	if s.TLS, err = certs.Client(options["ssl-ca"], options["ssl-cert"], options["ssl-key"]); err != nil {
		return err
	}
	s.TLS.ServerName, s.AllowFallbackToPlaintext = host, mode == "PREFERRED"
	// Anyone can get a certificate from one of the system's authorities, so with those the name must be right too.
	s.TLS.InsecureSkipVerify = mode != "VERIFY_IDENTITY" && (mode != "VERIFY_CA" || s.TLS.RootCAs != nil)
	if roots := s.TLS.RootCAs; mode == "VERIFY_CA" && roots != nil {
		s.TLS.VerifyConnection = func(state tls.ConnectionState) error {
			chain := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
			for _, between := range state.PeerCertificates[1:] {
				chain.Intermediates.AddCert(between)
			}
			_, err := state.PeerCertificates[0].Verify(chain)
			return err
		}
	}
	return nil
}
