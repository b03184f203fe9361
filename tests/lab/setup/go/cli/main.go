// Writes a package's SDK with Pulumi's own generators, which their language hosts would otherwise call.
//
// Usage: generate-sdk nodejs|go SCHEMA FOLDER
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	text, err := os.ReadFile(os.Args[2])
	check(err)
	var spec schema.PackageSpec
	check(json.Unmarshal(text, &spec))
	pkg, problems, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	check(err)
	if len(problems) > 0 {
		log.Fatal(problems.Error())
	}

	var files map[string][]byte
	if os.Args[1] == "go" {
		files, err = gogen.GeneratePackage("lab", pkg, nil)
	} else {
		files, err = nodejs.GeneratePackage("lab", pkg, nil, nil, true, nil)
	}
	check(err)
	for name, content := range files {
		path := filepath.Join(os.Args[3], name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, content, 0o644))
	}
}
