package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/globalaccelerator"
	"github.com/aws/aws-sdk-go-v2/service/globalaccelerator/types"
	"golang.org/x/sync/errgroup"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	// acceleratorRegion is the only one that serves the Global Accelerator API.
	acceleratorRegion = "us-west-2"
	// The list of accelerators is read again after listLifetime. So are all their tags, which cost
	// a request each, but only while some object lacks its one match.
	listLifetime = 25 * time.Second
)

// Accelerators finds the accelerators that aws-global-accelerator-controller made for a cluster.
// It needs globalaccelerator:ListAccelerators and ListTagsForResource, and is safe for concurrent use.
type Accelerators struct {
	cluster string
	// turn is a lock whose wait can be cancelled.
	turn        chan struct{}
	inventories []*inventory
}

// NewAccelerators searches the providers' accounts. It also searches those from which roles are
// assumed, since a role often leads to a central DNS account, away from the load balancers.
func NewAccelerators(providers []*Provider, cluster string) *Accelerators {
	a := &Accelerators{cluster: cluster, turn: make(chan struct{}, 1)}
	add := func(candidate *account) {
		if !slices.ContainsFunc(a.inventories, func(v *inventory) bool { return v.name == candidate.name }) {
			a.inventories = append(a.inventories, &inventory{account: candidate})
		}
	}
	for _, p := range providers {
		add(p.account)
		add(newAccount(p.options, p.metrics, p.profile, ""))
	}
	return a
}

// Find returns the cluster's accelerators for an object, where resource is "service/NAMESPACE/NAME"
// or "ingress/NAMESPACE/NAME". Those tagged with both the load balancer and the object come first;
// failing any, those tagged with the load balancer; then those tagged with the object. An account
// that fails is an error only if no other has a match, and one that IAM closes only if no other
// can be read.
func (a *Accelerators) Find(ctx context.Context, loadBalancerHost, resource string) ([]endpoint.Accelerator, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var found []endpoint.Accelerator
	for _, tagsAge := range []time.Duration{tagsLifetime, listLifetime} {
		for _, v := range a.inventories {
			v.refresh(ctx, tagsAge)
		}
		if found = a.match(strings.TrimSuffix(loadBalancerHost, "."), resource); len(found) == 1 {
			break
		}
	}
	if len(found) == 0 {
		return nil, a.failure()
	}
	return found, nil
}

func (a *Accelerators) failure() error {
	someReadable := slices.ContainsFunc(a.inventories, func(v *inventory) bool { return v.err == nil })
	var errs []error
	for _, v := range a.inventories {
		if failure, ok := errors.AsType[*callError](v.err); !ok || !failure.denied() || !someReadable {
			errs = append(errs, v.err)
		}
	}
	return errors.Join(errs...)
}

func (a *Accelerators) match(host, resource string) (found []endpoint.Accelerator) {
	best := 1
	for _, v := range a.inventories {
		if v.err != nil {
			continue
		}
		for _, known := range v.accelerators {
			rank := known.rank(a.cluster, host, resource)
			if rank > best {
				best, found = rank, nil
			}
			if rank == best && !slices.Contains(found, known.Accelerator) {
				found = append(found, known.Accelerator)
			}
		}
	}
	return found
}

type accelerator struct {
	endpoint.Accelerator
	arn      string
	tags     controllerTags
	tagsRead time.Time
}

type controllerTags struct{ managed, cluster, owner, host string }

func (c *accelerator) rank(cluster, host, resource string) (rank int) {
	if c.tags.managed != "true" || c.tags.cluster != cluster || c.DNSName == "" {
		return 0
	}
	if host != "" && strings.EqualFold(c.tags.host, host) {
		rank += 2
	}
	if resource != "" && c.tags.owner == resource {
		rank++
	}
	return rank
}

// inventory is what is known of one account's accelerators.
type inventory struct {
	*account
	accelerators []*accelerator
	listed       time.Time
	// err stands for listLifetime, so that many objects do not each meet it anew.
	err    error
	failed time.Time
}

func (v *inventory) refresh(ctx context.Context, tagsAge time.Duration) {
	if v.err != nil && time.Since(v.failed) < listLifetime {
		return
	}
	var err error
	if time.Since(v.listed) >= listLifetime {
		err = v.list(ctx)
	}
	if err == nil {
		err = v.readStaleTags(ctx, tagsAge)
	}
	v.err, v.failed = nil, time.Time{}
	if err != nil {
		v.err = fmt.Errorf("list the accelerators of account %s: %w", v.name, err)
		if ctx.Err() == nil {
			v.failed = time.Now()
		}
	}
}

func (v *inventory) list(ctx context.Context) error {
	var all []*accelerator
	input := &globalaccelerator.ListAcceleratorsInput{MaxResults: sdk.Int32(100)}
	for more := true; more; {
		var output *globalaccelerator.ListAcceleratorsOutput
		err := v.call(ctx, request{operation: "ListAccelerators"}, func(ctx context.Context, c *clients) (err error) {
			output, err = c.accelerators().ListAccelerators(ctx, input)
			return err
		})
		if err != nil {
			return err
		}
		for i := range output.Accelerators {
			all = append(all, v.decode(&output.Accelerators[i]))
		}
		next := sdk.ToString(output.NextToken)
		if more = next != ""; more && next == sdk.ToString(input.NextToken) {
			return errNoNextPage
		}
		input.NextToken = &next
	}
	v.accelerators, v.listed = all, time.Now()
	return nil
}

// decode keeps the tags that are already known.
func (v *inventory) decode(listed *types.Accelerator) *accelerator {
	c := accelerator{arn: sdk.ToString(listed.AcceleratorArn)}
	if i := slices.IndexFunc(v.accelerators, func(known *accelerator) bool { return known.arn == c.arn }); i >= 0 {
		c = *v.accelerators[i]
	}
	c.Accelerator = endpoint.Accelerator{DNSName: decodeName(sdk.ToString(listed.DnsName))}
	if listed.IpAddressType == types.IpAddressTypeDualStack {
		c.DualStackDNSName = decodeName(sdk.ToString(listed.DualStackDnsName))
	}
	return &c
}

func (v *inventory) readStaleTags(ctx context.Context, age time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, known := range v.accelerators {
		if time.Since(known.tagsRead) >= age {
			group.Go(func() error { return v.readTags(ctx, known) })
		}
	}
	return group.Wait()
}

func (v *inventory) readTags(ctx context.Context, known *accelerator) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return v.call(ctx, request{operation: "ListTagsForResource"}, func(ctx context.Context, c *clients) error {
		output, err := c.accelerators().ListTagsForResource(ctx, &globalaccelerator.ListTagsForResourceInput{ResourceArn: &known.arn})
		if gone := new(types.AcceleratorNotFoundException); errors.As(err, &gone) {
			output, err = &globalaccelerator.ListTagsForResourceOutput{}, nil
		}
		if err == nil {
			known.tags, known.tagsRead = decodeControllerTags(output.Tags), time.Now()
		}
		return err
	})
}

func decodeControllerTags(tags []types.Tag) (out controllerTags) {
	for _, tag := range tags {
		switch value := sdk.ToString(tag.Value); sdk.ToString(tag.Key) {
		case "aws-global-accelerator-controller-managed":
			out.managed = value
		case "aws-global-accelerator-cluster":
			out.cluster = value
		case "aws-global-accelerator-owner":
			out.owner = value
		case "aws-global-accelerator-target-hostname":
			out.host = value
		}
	}
	return out
}
