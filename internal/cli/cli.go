package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/sirupsen/logrus"
)

// commands lists the commands in the order of the help. The first runs when none is named.
func commands() []command {
	return []command{
		runCommand(),
		demoCommand(),
		planCommand(),
		explainCommand(),
		doctorCommand(),
		releaseCommand(),
		freezeCommand(),
		unfreezeCommand(),
		purgeCommand(),
		completionCommand(),
	}
}

type command struct {
	name string
	// summary is one line for the list of commands. details follow it in the command's own help.
	summary, details string
	// standalone says that the command does not take the controller's flags, and has no config.
	standalone bool
	// define declares the command's own flags and arguments. It has no other effect.
	define func(app *kingpin.Application) runFunc
}

type runFunc func(ctx context.Context, inv *invocation) error

// process is what the operating system hands to the program.
type process struct {
	args           []string
	env            environment
	stdin          io.Reader
	stdout, stderr io.Writer
}

// environment returns a variable's value, or "" if it is unset.
type environment func(name string) string

// invocation is one run of a command.
type invocation struct {
	process
	config *config
	log    *logrus.Logger
}

// exitCode is an error that sets the exit status and prints nothing.
type exitCode int

func (c exitCode) Error() string { return "exit status " + strconv.Itoa(int(c)) }

// Main runs the command that the process's arguments name, and returns the exit status.
func Main() int {
	tuneGC(os.Getenv)
	routeKlog(logrus.StandardLogger())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	p := process{args: os.Args[1:], env: os.Getenv, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	return p.execute(ctx, logrus.StandardLogger())
}

// execute is [Main] without the effects on the whole process.
func (p process) execute(ctx context.Context, log *logrus.Logger) int {
	log.SetOutput(p.stderr)
	inv := &invocation{process: p, log: log}
	run, err := inv.parse()
	if err == nil {
		err = run(ctx, inv)
	}
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if inv.config != nil && inv.config.logging.format == "json" {
		log.Log(logrus.FatalLevel, err)
		return 1
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(p.stderr, "zonekeel: "+line)
	}
	return 1
}

// parse reads the arguments and the environment, and returns what is to run.
func (inv *invocation) parse() (runFunc, error) {
	if len(inv.args) > 0 && inv.args[0] == completeArgument {
		return printText(complete(inv.args[1:])), nil
	}
	args, err := expandFiles(inv.args)
	if err != nil {
		return nil, err
	}
	cmd, args, err := chooseCommand(args)
	if err != nil {
		return nil, err
	}
	p := newParser(cmd)
	switch {
	case hasAny(args, "--help-all", "--help-long"):
		return printText(p.help(true)), nil
	case hasAny(args, "--help", "-h"):
		return printText(p.help(false)), nil
	case hasAny(args, "--version"):
		return printText("zonekeel " + readBuild().String() + "\n"), nil
	}
	given, err := p.parse(args, inv.env)
	if err != nil || cmd.standalone {
		return p.run, err
	}
	if inv.config, err = newConfig(given); err != nil {
		return nil, err
	}
	inv.config.logging.apply(inv.log)
	inv.config.announce(inv.log)
	return p.run, nil
}

func printText(text string) runFunc {
	return func(_ context.Context, inv *invocation) error {
		_, err := io.WriteString(inv.stdout, text)
		return err
	}
}
