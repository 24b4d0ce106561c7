package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
)

const creators = 16

// cluster creates each object when a scenario first needs it, and keeps it for the others.
type cluster struct {
	*kubetest.Cluster
	client *dynamic.DynamicClient
	// The Services are in three namespaces, so that --namespace can choose a part of them.
	few, bulk, rest []service
	pods            int
	// filled has the namespaces whose objects exist.
	filled map[string]bool
}

func newCluster(services int) (*cluster, error) {
	log.Print("starting kube-apiserver")
	server, err := kubetest.Launch()
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(server.Config)
	if err != nil {
		server.Stop()
		return nil, err
	}
	few := min(200, services/5)
	bulk := min(1000, services/2)
	return &cluster{
		Cluster: server,
		client:  client,
		filled:  map[string]bool{},
		pods:    2 * services,
		few:     group("few", few),
		bulk:    group("bulk", bulk),
		rest:    group("rest", services-few-bulk),
	}, nil
}

func group(namespace string, size int) []service {
	services := make([]service, size)
	for i := range services {
		services[i] = service{namespace: namespace, name: fmt.Sprintf("%s%05d", namespace, i)}
	}
	return services
}

// need returns the Services of the groups, once they exist.
func (c *cluster) need(ctx context.Context, groups ...[]service) ([]service, error) {
	for _, services := range groups {
		err := c.fill(ctx, services[0].namespace, len(services), func(ctx context.Context, i int) error {
			if err := c.create(ctx, "services", services[i].manifest()); err != nil {
				return err
			}
			return c.setAddress(ctx, services[i])
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(groups...), nil
}

func (c *cluster) needAll(ctx context.Context) ([]service, error) {
	return c.need(ctx, c.few, c.bulk, c.rest)
}

func (c *cluster) needPods(ctx context.Context) error {
	return c.fill(ctx, podNamespace, c.pods, func(ctx context.Context, i int) error {
		return c.create(ctx, "pods", podManifest(i))
	})
}

func (c *cluster) fill(ctx context.Context, namespace string, n int, create func(context.Context, int) error) error {
	if c.filled[namespace] {
		return nil
	}
	log.Printf("creating %d objects in the namespace %s", n, namespace)
	if err := c.ApplyContext(ctx, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}"); err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(creators)
	var done atomic.Int64
	for i := 0; i < n && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			if count := done.Add(1); count%2000 == 0 {
				log.Printf("  %d", count)
			}
			return create(ctx, i)
		})
	}
	err := workers.Wait()
	if err == nil && done.Load() < int64(n) {
		err = context.Canceled
	}
	c.filled[namespace] = err == nil
	return err
}

func (c *cluster) in(namespace, resource string) dynamic.ResourceInterface {
	return c.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: resource}).Namespace(namespace)
}

func (c *cluster) create(ctx context.Context, resource, manifest string) error {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON([]byte(manifest)); err != nil {
		return err
	}
	_, err := c.in(object.GetNamespace(), resource).Create(ctx, &object, metav1.CreateOptions{})
	return err
}

// touch makes a Service the one that changed last, without changing what it asks for.
func (c *cluster) touch(ctx context.Context, s service) error {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"example.com/touched": %q}}}`, time.Now().Format(time.RFC3339Nano))
	_, err := c.in(s.namespace, "services").Patch(ctx, s.name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// setAddress does what a load balancer's controller would.
func (c *cluster) setAddress(ctx context.Context, s service) error {
	patch := fmt.Appendf(nil, `{"status": {"loadBalancer": {"ingress": [{"hostname": %q}]}}}`, s.target())
	_, err := c.in(s.namespace, "services").Patch(ctx, s.name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
