package endpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const savedEndpoints = "\ufeffplain: neo4j://ada@prod/movies\r\nfull:\r\n  url: bolt://${HOST}\r\n  user: bo\r\n  password: 0123\r\nunset: {url: " +
	"'neo4j://${NOPE}'}\r\n"

func opener(t *testing.T, saved string) Opener {
	env := map[string]string{"NEO4J_PASSWORD": "from-env", "HOST": "there", "NEO4J_URI": "neo4j+s://aura"}
	o := Opener{SavedFile: filepath.Join(t.TempDir(), "endpoints.yaml"), Env: func(name string) (string, bool) { return env[name], env[name] != "" }}
	if err := os.WriteFile(o.SavedFile, []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestNeo4jLogins(t *testing.T) {
	o := opener(t, savedEndpoints)
	for text, want := range map[string]string{
		"neo4j://host":                       "neo4j://host||from-env|",
		"bolt+s://ada:p@ss#w/o?rd@host:1/db": "bolt+s://host:1|ada|p@ss#w/o?rd|db",
		"neo4j://ada:50%25%40@[::1]":         "neo4j://[::1]|ada|50%@|",
		"neo4j://ada:100%@host?policy=eu":    "neo4j://host?policy=eu|ada|100%|",
		"neo4j:":                             "neo4j+s://aura||from-env|",
		"@plain":                             "neo4j://prod|ada|from-env|movies",
		"@full":                              "bolt://there|bo|0123|",
	} {
		spec, _, err := o.resolve(text)
		if err != nil {
			t.Fatal(err)
		}
		c, err := o.neo4jConfig(spec)
		if got := fmt.Sprint(c.URI, "|", c.User, "|", c.Password, "|", c.Database); got != want || err != nil {
			t.Errorf("%s: got %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestAServerOnAnotherMachineIsReachedOverTLS(t *testing.T) {
	o := Opener{Env: func(string) (string, bool) { return "", false }}
	for address, want := range map[string]bool{
		"localhost": false, "127.0.0.1:1": false, "[::1]:1": false, "xgt://db.example.com": false, "db.example.com:1": true, "192.0.2.1": true,
	} {
		if config, err := o.Server(address); err != nil || (config.TLS != nil) != want {
			t.Errorf("%s: got %v and %v", address, config.TLS, err)
		}
	}
}

func TestKafkaURLs(t *testing.T) {
	for text, want := range map[string]string{
		"kafka://one": "[one:9092]|||false|",
		"kafka+s://ada:p@ss#w/o?rd@one:1,[::1]/?sasl=plain": "[one:1 [::1]:9092]|ada|p@ss#w/o?rd|true|plain",
	} {
		c, err := opener(t, "").kafkaConfig(Spec{Text: text})
		if got := fmt.Sprint(c.Brokers, "|", c.User, "|", c.Password, "|", c.TLS != nil, "|", c.Mechanism); got != want || err != nil {
			t.Errorf("%s: got %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestErrorsKeepSecrets(t *testing.T) {
	for _, tc := range []struct{ saved, text, want string }{
		{"", "neo4j://ada:secret@", "not of the form"},
		{"", "neo4j://ada:secret", "not of the form"},
		{"", "kafka://ada:secret", "not of the form"},
		{"", "kafka://ada:secret@host/topic", "named by the model"},
		{"", "kafka://ada:secret@host?ca=file", "kafka+s://"},
		{"", "kafka://host?password=secret", "the options of a Kafka URL"},
		{"", "kafka://localhost:1?registry=https://ada:secret@localhost", "SCHEMA_REGISTRY_PASSWORD"},
		{"", "kafka://localhost:1?registry=https://ada:secret%40localhost", "put its login in"},
		{"", "kafka://localhost:1?registry=http://localhost&registry_ca=file", "are for TLS"},
		{"", "neo5j://ada:secret@host", "`neo5j://…` is not a source or target"},
		{savedEndpoints, "@plane", `did you mean "plain"`},
		{savedEndpoints, "@unset", "${NOPE}, which is not set"},
		{"a:\n  password: secret\n  usr: x\n", "@a", `unknown field "usr"`},
		{"a:\n  password: 'secret\n", "@a", "endpoints.yaml"},
	} {
		_, err := opener(t, tc.saved).Open(t.Context(), tc.text, Read)
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %s", tc.text, err, tc.want)
		}
	}
}

func TestYAMLErrorsShowNoSecret(t *testing.T) {
	for _, written := range []string{
		"*Hunter2", "!Hunter2 [", "!!Hunter2 {", "|Hunter2", ">Hunter2", "@Hunter2", "`Hunter2",
		"[Hunter2]", "{Hunter2}", "{Hunter2: x}", "'Hunter2", `"\Hunter2"`,
		"Hunter2: x", "- Hunter2", "&a *Hunter2", "'a'Hunter2", "x\n  password: Hunter2",
		"x\n  token:Hunter2", "x\nb: {password: a,Hunter2}", "x\nb: {password: a,Hunter2: b}",
		"x\nb: {password Hunter2}", "x\n  <<: Hunter2",
	} {
		_, _, err := opener(t, "a:\n  url: neo4j://host\n  password: "+written+"\n").resolve("@a")
		if err == nil || strings.Contains(err.Error(), "unter2") || !regexp.MustCompile(`endpoints.yaml:[34]:\d+: `).MatchString(err.Error()) {
			t.Errorf("%q gives %v", written, err)
		}
	}
}

func TestTheFormsOfEndpointsAreNotMasked(t *testing.T) {
	_, _, err := opener(t, "").resolve("foo://x")
	for _, k := range kinds {
		if err == nil || !strings.Contains(Masked(err.Error()), k.written) {
			t.Errorf("%s is not in %v", k.written, err)
		}
	}
}
