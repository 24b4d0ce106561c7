// Package cli is zonekeel's command line: it reads the flags, and wires the other packages together.
//
// # Adding a command
//
// Write a function in cmd_NAME.go that returns a [command], and list it in [commands]. Its define
// function declares the command's own flags and arguments on a kingpin application, and returns
// the function that runs it. That function gets an [invocation]: the standard streams, the
// environment, a logger on standard error, and the controller's flags as a [config]. Its context
// ends on SIGTERM or SIGINT. An error is printed and exits 1; an [exitCode] exits silently. Help
// and completion need no further work.
//
// # From flags to a controller
//
// A config holds checked options, ready to use or to change: its fields source, aws, registry and
// controller are those packages' Options. [config.given] says whether the user set a flag, and
// [kubeFlags.restConfig] finds the cluster. [invocation.assemble] builds the providers, the source,
// the registry and the controller from the config, apart from the [parts] that the caller brings.
// [invocation.serve] runs such an assembly as the plain binary does, with its HTTP server
// and control socket. Only the run command adds Events, statuses and the Lease.
//
// [parseConfig] reads arguments and an environment other than the process's, and [config.over]
// lays one config's flags over another's, or over a command's own defaults.
// [invocation.borrowDeployment] does both for a Deployment of external-dns.
// [invocation.findController] reaches the running controller, whose answers [invocation.listenForCommands] wires.
package cli

//go:generate go test -run ^TestReference$ . -write-docs
