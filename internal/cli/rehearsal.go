package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/sirupsen/logrus"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/manifest"
	"github.com/zonekeel/zonekeel/internal/ops/report"
)

// inputs say where plan and explain take their objects and flags from.
type inputs struct {
	files         []string
	manifestsOnly bool
	deployment    string
	// only is the one name that the command is about, or "".
	only endpoint.Name
}

func (in *inputs) declare(cmd *kingpin.CmdClause) {
	cmd.Flag("file", "Manifests to lay over the cluster: a file, a directory, or - for standard input. "+
		"Where no cluster is configured they stand in for one.").Short('f').PlaceHolder("PATH").StringsVar(&in.files)
	cmd.Flag("manifests-only", "Take the manifests as the whole cluster, even if one is configured.").BoolVar(&in.manifestsOnly)
	deploymentFlag(cmd, &in.deployment)
}

func deploymentFlag(cmd *kingpin.CmdClause, target *string) {
	cmd.Flag("from-deployment", "Use the arguments and environment of this Deployment of external-dns or zonekeel. "+
		"Your own flags override them.").PlaceHolder("NAMESPACE/NAME").StringVar(target)
}

// rehearsal is a dry run that has ended.
type rehearsal struct {
	*assembly
	deployment    *report.Deployment
	manifestsOnly bool
	notes         []string
}

// rehearse reads the inputs, the cluster and the zones, and plans once.
func (in *inputs) rehearse(ctx context.Context, inv *invocation) (*rehearsal, error) {
	with, err := in.load(inv)
	if err != nil {
		return nil, err
	}
	deployment, err := inv.borrowDeployment(ctx, in.deployment)
	if err != nil {
		return nil, err
	}
	notes := unreadKinds(with.manifests, inv.config.source)
	a, err := inv.dryRun(ctx, with, in.only)
	if err != nil {
		return nil, err
	}
	status := a.controller.Status()
	notes = append(notes, unreadState(&status, a.store)...)
	if len(in.files) > 0 && len(status.Desired.Outages) > 0 {
		notes = append(notes, "--manifests-only plans the manifests without the cluster.")
	}
	return &rehearsal{assembly: a, deployment: deployment, manifestsOnly: with.noCluster, notes: notes}, nil
}

// load reads the manifests, and decides whether a cluster is read too.
func (in *inputs) load(inv *invocation) (parts, error) {
	if len(in.files) == 0 {
		if in.manifestsOnly {
			return parts{}, errors.New("--manifests-only needs manifests: give -f")
		}
		return parts{}, nil
	}
	manifests, err := manifest.Load(inv.stdin, in.files...)
	if err != nil {
		return parts{}, err
	}
	if len(manifests) == 0 {
		// A pipe is empty when the command before it has failed, so this must not pass for an empty cluster.
		return parts{}, fmt.Errorf("there is no object in -f %s", strings.Join(in.files, ", "))
	}
	_, err = inv.config.kube.restConfig()
	return parts{manifests: manifests, noCluster: in.manifestsOnly || errors.Is(err, errNoCluster)}, nil
}

// dryRun plans once and writes nothing: for one name, or for all if only is empty. A source or a zone
// that cannot be read is not an error here: it is in the controller's status, for the command to report.
func (inv *invocation) dryRun(ctx context.Context, with parts, only endpoint.Name) (*assembly, error) {
	inv.config.controller.DryRun = true
	// A user who may not read the stored state is told so, instead of seeing every delete as held.
	inv.config.controller.StateRequired = false
	inv.config.muteController()
	a, err := inv.assemble(ctx, with)
	if err != nil {
		return nil, err
	}
	if only == "" {
		err = a.controller.Once(ctx)
	} else {
		err = a.controller.Preview(ctx, only)
	}
	if ctx.Err() != nil {
		return nil, errors.New("stopped by a signal")
	}
	if err != nil && len(a.controller.Status().Errors) == 0 {
		return nil, err
	}
	return a, nil
}

// muteController keeps the controller's log from repeating a command's report, unless --log-level is given.
func (c *config) muteController() {
	if c.given("log-level") {
		return
	}
	muted := logrus.New()
	muted.SetOutput(io.Discard)
	muted.SetLevel(logrus.PanicLevel)
	c.controller.Log = muted
}

// fixedSource is a source whose answer never changes.
type fixedSource struct{ desired endpoint.Desired }

func (s fixedSource) Endpoints(context.Context) (endpoint.Desired, error) {
	return s.desired, nil
}

func (fixedSource) Changed() <-chan struct{} { return nil }
