// Zonekeel keeps AWS Route 53 equal to what a Kubernetes cluster asks for.
package main

import (
	"os"

	"github.com/zonekeel/zonekeel/internal/cli"
)

func main() { os.Exit(cli.Main()) }
