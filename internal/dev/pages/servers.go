package pages

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// The ports that the pages write, or leave to the defaults.
const (
	postgresPort = "5432"
	mySQLPort    = "3306"
	neo4jPort    = "7687"
	kafkaPort    = "9092"
	xgtPort      = "4367"
	temporalPort = "7233"
)

const (
	// password is that of every login, so that a page can say NEO4J_PASSWORD=… and still run.
	password = "…"
	// home is what the pages call the folder that their commands run in.
	home = "/home/ada"
	// rootFolder, within that, stands in for the root of the file system.
	rootFolder = "/.root"
)

var defaultPorts = map[string]string{
	"postgresql": postgresPort, "postgres": postgresPort, "mysql": mySQLPort, "mariadb": mySQLPort,
	"neo4j": neo4jPort, "bolt": neo4jPort, "kafka": kafkaPort, "xgt": xgtPort,
}

var (
	// address matches a URL up to its path, or this machine with a port. Its groups are the scheme, login, host and port of the one, and
	// the host and port of the other.
	address = regexp.MustCompile(`\b([a-z][a-z0-9+]*)://([^\s/'"]*@)?([\w.-]*)(?::(\d+))?|\b(localhost|127\.0\.0\.1):(\d+)`)
	// overODBC matches a connection string that names a server.
	overODBC     = regexp.MustCompile(`(?i)odbc:[^'"\n]*(server|dsn)=`)
	systemFolder = regexp.MustCompile(`(^|[\s'"=:])(/(?:mnt|srv|var|etc|run)/)`)
	postgresTool = regexp.MustCompile(`\b(psql|createdb)\b`)
	servedHere   = regexp.MustCompile(`--server[ =]localhost([^:]|$)`)
)

// servers stands the tests' servers in for those that one page names. Each starts when the page first names it, with just the sample.
type servers struct {
	t              *testing.T
	folder, sample string
	// ports has the real port for each that the page writes.
	ports map[string]string
	env   []string
	// back holds pairs: some text as it is run, and as the page has it.
	back  []string
	neo4j *testserver.Neo4j
	kafka *testserver.Kafka
	// topics counts the partitions of those that the page has made.
	topics map[string]int
}

func newServers(t *testing.T, folder, sample string) *servers {
	// Until the page has a database, its clients find none, and never one of the developer's own.
	env := []string{"PGHOST=" + folder, "PGUSER=ada", "PGTZ=UTC", "PGPASSWORD=" + password, "MYSQL_PWD=" + password, "XGT_PASSWORD=" + password}
	return &servers{t: t, folder: folder, sample: sample, ports: map[string]string{}, topics: map[string]int{}, env: env}
}

// localize points the addresses in a command or a file at the tests' servers, and its system folders into the page's own.
// It refuses an address that would lead anywhere else. In a file, a web address is only data.
func (s *servers) localize(text string, isFile bool) (_ string, err error) {
	if overODBC.MatchString(text) {
		return "", fmt.Errorf("over ODBC the test reaches only SQLite: %s", markNotRun)
	}
	if !isFile && postgresTool.MatchString(text) {
		s.port(postgresPort)
	}
	text = servedHere.ReplaceAllString(text, "--server localhost:"+xgtPort+"$1")
	text = systemFolder.ReplaceAllString(strings.ReplaceAll(text, home, s.folder), "${1}"+s.folder+rootFolder+"$2")
	return address.ReplaceAllStringFunc(text, func(written string) string {
		part := address.FindStringSubmatch(written)
		scheme, login, host, port := part[1], part[2], part[3], part[4]
		switch {
		case scheme == "":
			return part[5] + ":" + s.port(part[6])
		case isFile && strings.HasPrefix(scheme, "http"):
			return written
		case defaultPorts[scheme] == "" || host != "localhost" && host != "127.0.0.1":
			err = fmt.Errorf("the test has no server for %s: write localhost, or %s", written, markNotRun)
			return written
		case defaultPorts[scheme] == mySQLPort:
			login = cmp.Or(login, "ada@")
		}
		local := fmt.Sprintf("%s://%s%s:%s", scheme, login, host, s.port(cmp.Or(port, defaultPorts[scheme])))
		s.back = append(s.back, local, written)
		return local
	}), err
}

// naturalize undoes localize in what a command has printed.
func (s *servers) naturalize(output string) string {
	output = strings.NewReplacer(s.back...).Replace(output)
	for written, actual := range s.ports {
		output = strings.ReplaceAll(output, ":"+actual, ":"+written)
	}
	return strings.NewReplacer(s.folder+rootFolder, "", s.folder, home).Replace(output)
}

// redirect gives the arguments that lead a command to the page's own xGT, where its flags would default to the usual port.
func (s *servers) redirect(flags *pflag.FlagSet) (args []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed && flag.DefValue == "127.0.0.1:"+xgtPort {
			args = append(args, "--"+flag.Name+"=127.0.0.1:"+s.port(xgtPort))
		}
	})
	return args
}

func (s *servers) port(written string) string {
	if s.ports[written] == "" {
		_, s.ports[written], _ = net.SplitHostPort(s.start(written))
	}
	return s.ports[written]
}

// start returns the address of the server that has a port in the pages. Any other port is left to the page's own commands.
func (s *servers) start(port string) string {
	switch port {
	case postgresPort:
		return s.startPostgres()
	case mySQLPort:
		return s.startMySQL()
	case neo4jPort:
		s.neo4j = s.emptyNeo4j()
		return s.neo4j.Address
	case kafkaPort:
		s.kafka = testserver.SharedKafka(s.t, 1)
		s.t.Cleanup(func() {
			for topic := range s.topics {
				s.kafka.DropTopics(topic)
			}
		})
		return s.kafka.Address
	case temporalPort:
		temporal := testserver.Shared(s.t, "temporal", testserver.StartTemporal)
		s.env = append(s.env, "TEMPORAL_ADDRESS="+temporal.Address)
		return temporal.Address
	}
	free, err := testserver.FreeAddress()
	must(s.t, err)
	return free
}

func (s *servers) shop() string { return readFile(s.t, filepath.Join(s.sample, "shop.sql")) }

// forgetPostgres drops all that an earlier page has left.
const forgetPostgres = `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'ada';
SELECT format('DROP DATABASE %I', datname) FROM pg_database WHERE pg_get_userbyid(datdba) = 'ada' \gexec
SELECT format('DROP ROLE %I', rolname) FROM pg_roles WHERE rolname <> current_user AND rolname !~ '^pg_' \gexec
`

func (s *servers) startPostgres() string {
	server := testserver.Shared(s.t, "postgres of the manual", testserver.StartPostgres)
	_, err := server.Run(s.t.Context(), "", forgetPostgres+"CREATE ROLE ada SUPERUSER LOGIN PASSWORD '"+password+"';\n"+
		"CREATE DATABASE shop OWNER ada;\n\\connect shop\nSET ROLE ada;\n"+s.shop())
	must(s.t, err)
	_, port, _ := net.SplitHostPort(server.Address)
	s.env = append(s.env, "PGHOST=127.0.0.1", "PGPORT="+port)
	return server.Address
}

func (s *servers) startMySQL() string {
	server := testserver.Shared(s.t, "mariadb of the manual", testserver.StartLoggedMariaDB)
	_, err := server.Run(s.t.Context(), "", "CREATE OR REPLACE USER ada IDENTIFIED BY '"+password+"'; GRANT ALL ON *.* TO ada;\n"+
		"CREATE OR REPLACE DATABASE shop; USE shop;\n"+s.shop())
	must(s.t, err)
	return server.Address
}

// emptyNeo4j also drops the indexes, which the tests that share the server do not expect.
func (s *servers) emptyNeo4j() *testserver.Neo4j {
	server := testserver.EmptyNeo4j(s.t, testserver.Neo4j5)
	for _, row := range server.Must(s.t, "SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name", nil) {
		server.Must(s.t, fmt.Sprintf("DROP INDEX `%s`", row[0]), nil)
	}
	return server
}
