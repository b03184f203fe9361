// Pulumi YAML's language host, built from its library. The newest version that the Go module proxy has is older than
// the CLI, whose `package add` ends with the request Link. A YAML program has nothing to link.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pulumi/pulumi-yaml/pkg/server"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

type host struct{ rpc.LanguageRuntimeServer }

func (host) Link(context.Context, *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	return &rpc.LinkResponse{}, nil
}

func main() {
	engine := os.Args[len(os.Args)-1]
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(listener *grpc.Server) error {
		rpc.RegisterLanguageRuntimeServer(listener, host{server.NewLanguageHost(engine, "", true)})
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(handle.Port)
	log.Print(<-handle.Done)
}
