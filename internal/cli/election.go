package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/leader"
	"github.com/zonekeel/zonekeel/provider"
)

type electionFlags struct {
	enabled          bool
	lease, namespace string
}

func (f electionFlags) check() error {
	var errs []error
	if f.lease != "" && len(validation.IsDNS1123Subdomain(f.lease)) > 0 {
		errs = append(errs, fmt.Errorf("--leader-elect-lease-name: %s is not a valid name for a Lease", endpoint.Quote(f.lease)))
	}
	if f.namespace != "" && len(validation.IsDNS1123Label(f.namespace)) > 0 {
		errs = append(errs, fmt.Errorf("--leader-elect-namespace: %s is not a valid namespace", endpoint.Quote(f.namespace)))
	}
	return errors.Join(errs...)
}

var notInLeaseName = regexp.MustCompile(`[^a-z0-9]+`)

// leaseName adds a hash where it has to alter the owner id, so that two owners never share a Lease.
func leaseName(owner string) string {
	name := "zonekeel-" + owner
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	name = notInLeaseName.ReplaceAllString(strings.ToLower(name), "-")
	sum := sha256.Sum256([]byte(owner))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:min(len(name), 54)], "-"), sum[:4])
}

// newElector returns nil if no Lease is to be taken.
func (inv *invocation) newElector(cluster *rest.Config) (*leader.Elector, error) {
	c := inv.config
	if !c.election.enabled || c.controller.DryRun {
		return nil, nil
	}
	namespace := c.election.namespace
	if namespace == "" {
		var err error
		if namespace, err = c.kube.namespace(); err != nil {
			return nil, fmt.Errorf("give --leader-elect-namespace: %w", err)
		}
	}
	host, _ := os.Hostname() // it only tells people which Pod leads
	return leader.New(cluster, leader.Options{
		Namespace: namespace, Name: cmp.Or(c.election.lease, leaseName(c.registry.OwnerID)),
		Identity: host + "_" + strings.ToLower(rand.Text()[:8]), Log: inv.log,
	})
}

// lead stands by until it wins the Lease, and then runs the controller until ctx ends or the Lease is lost.
func (inv *invocation) lead(ctx context.Context, c *controller.Controller, elector *leader.Elector) error {
	var standby sync.WaitGroup
	waiting, stopWaiting := context.WithCancel(ctx)
	standby.Go(func() { c.Standby(waiting) })
	err := elector.Acquire(ctx)
	stopWaiting()
	standby.Wait()
	won := err == nil
	if won {
		inv.log.WithField("identity", elector.Identity).Info("Leading")
		if err := runHolding(ctx, c, elector); err != nil {
			return err
		}
	} else if ctx.Err() == nil {
		return err
	}
	// A standby tries too: its last claim may have landed as it was cancelled.
	if err := elector.Release(context.WithoutCancel(ctx)); err != nil && won {
		inv.log.WithError(err).Warn("The Lease was not released, so the next leader waits for it to expire")
	}
	return nil
}

// runHolding keeps the Lease for as long as the controller writes, which is past the end of ctx.
func runHolding(ctx context.Context, c *controller.Controller, elector *leader.Elector) error {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	holding, letGo := context.WithCancel(context.WithoutCancel(ctx))
	lost := make(chan error)
	go func() {
		err := elector.Hold(holding)
		if err != nil {
			abort(provider.ErrAbort)
			if !errors.Is(context.Cause(running), provider.ErrAbort) {
				c.Freeze() // a shutdown came first, and would let the write in flight go on
			}
		}
		lost <- err
	}()
	c.Run(running)
	letGo()
	return <-lost
}
