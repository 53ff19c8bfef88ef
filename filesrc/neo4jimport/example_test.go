package neo4jimport_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/filesrc/neo4jimport"
	"github.com/graphferry/graphferry/store"
)

// Any source can be written as an import folder. Here it is a folder that was made by hand.
func Example() {
	dir, _ := os.MkdirTemp("", "import")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "Person.csv"), []byte("email:ID,born:int\nada@example.com,1964\n"), 0o600)
	source, _ := neo4jimport.Open(neo4jimport.Config{Dir: dir})
	target, _ := neo4jimport.Open(neo4jimport.Config{Dir: filepath.Join(dir, "out"), Database: "people"})

	if _, err := connector.Copy(context.Background(), source, target, connector.Spool(store.Spool())); err != nil {
		log.Print(err)
	}
	schema, _ := os.ReadFile(filepath.Join(dir, "out", neo4jimport.SchemaFile))
	fmt.Print(string(schema))
	// Output:
	// CREATE LOOKUP INDEX IF NOT EXISTS FOR (x) ON EACH labels(x);
	// CREATE LOOKUP INDEX IF NOT EXISTS FOR ()-[x]-() ON EACH type(x);
	// CREATE CONSTRAINT IF NOT EXISTS FOR (x:`Person`) REQUIRE (x.`email`) IS UNIQUE;
	// CALL db.awaitIndexes(86400);
}
