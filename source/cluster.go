package source

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

const (
	pageSize       = "500"
	requestTimeout = 30 * time.Second
	// streamLife bounds how long a watch that died silently, or lost its permission, goes unnoticed.
	streamLife = 4 * time.Minute
)

// cluster lists and watches any kind. It hands objects over still encoded, one at a time, so that
// it needs no scheme of their types and no whole page is ever decoded at once.
type cluster struct {
	client  *rest.RESTClient
	timeout time.Duration
}

func newCluster(config *rest.Config) (*cluster, error) {
	config = rest.CopyConfig(config)
	c := &cluster{timeout: cmp.Or(config.Timeout, requestTimeout)}
	// The client's own timeout would cut every watch short.
	config.Timeout = 0
	config.QPS = cmp.Or(config.QPS, -1)
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	config.WarningHandlerWithContext = rest.NoWarnings{}
	statuses := runtime.NewScheme()
	statuses.AddUnversionedTypes(schema.GroupVersion{Version: "v1"}, &metav1.Status{})
	config.NegotiatedSerializer = serializer.NewCodecFactory(statuses).WithoutConversion()
	var err error
	if c.client, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes client: %w", err)
	}
	return c, nil
}

type query struct {
	scope
	version  string
	selector labels.Selector
	protobuf bool
}

func (c *cluster) request(q query) *rest.Request {
	root := "/apis/" + q.feed.group
	if q.feed.group == "" {
		root = "/api"
	}
	r := c.client.Get().AbsPath(root, q.version).NamespaceIfScoped(q.namespace, q.namespace != "").Resource(q.feed.resource).MaxRetries(3)
	if q.selector != nil && !q.selector.Empty() {
		r.Param("labelSelector", q.selector.String())
	}
	if q.protobuf {
		return r.SetHeader("Accept", runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON)
	}
	return r.SetHeader("Accept", runtime.ContentTypeJSON)
}

// list visits every object and returns the listing's resource version. It asks for the latest
// state, because the API server sends resource version 0 in one piece, and perhaps out of date.
func (c *cluster) list(ctx context.Context, q query, visit func(payload)) (string, error) {
	var listed metav1.ListMeta
	for {
		r := c.request(q).Param("limit", pageSize)
		if listed.Continue != "" {
			r.Param("continue", listed.Continue).Throttle(nil)
		}
		body, err := c.fetch(ctx, r)
		if err != nil {
			return "", err
		}
		if listed, err = splitList(body, q.version, visit); err != nil || listed.Continue == "" {
			return listed.ResourceVersion, err
		}
	}
}

func (c *cluster) fetch(ctx context.Context, r *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	result := r.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

func (c *cluster) watch(ctx context.Context, at position) (*stream, error) {
	life := wait.Jitter(streamLife, 0.25)
	ctx, cancel := context.WithTimeout(ctx, life+c.timeout)
	unanswered := time.AfterFunc(c.timeout, cancel)
	defer unanswered.Stop()
	body, err := c.request(at.query).Throttle(nil).
		Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", at.resourceVersion).
		Param("timeoutSeconds", strconv.Itoa(int(life.Seconds()))).Stream(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	return newStream(body, at.version, cancel), nil
}
