// Package kubetest runs a real kube-apiserver and etcd on loopback for tests
// and benchmarks. It takes both programs from the directory that
// KUBEBUILDER_ASSETS names, so tests that use it carry the build tag e2e.
//
// RBAC is enforced. No controller runs: nothing fills in a status, makes Pods
// or EndpointSlices, collects garbage or empties a deleted namespace.
package kubetest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// patience bounds every wait. It is generous because a busy machine is slow,
// and a server that has died is noticed at once anyway.
const patience = 3 * time.Minute

// Cluster is a running control plane. Its methods may be called concurrently,
// except Restart, Backup and Stop.
type Cluster struct {
	// Config is an administrator's, with no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file that holds the same credentials.
	Kubeconfig string

	dir        string
	etcd, api  server
	http       *http.Client
	client     *dynamic.DynamicClient
	resources  sync.Map // schema.GroupVersionKind to resource
	namespaces sync.Map // names known to exist
}

// Start launches a cluster that stops when the test ends.
func Start(tb testing.TB) *Cluster {
	tb.Helper()
	c, err := Launch()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(c.Stop)
	return c
}

// Launch is Start for TestMain and for programs. The caller must call Stop.
func Launch() (*Cluster, error) {
	assets, err := findAssets()
	if err != nil {
		return nil, err
	}
	// Another process can take a port between our choosing and binding it.
	for attempt := 1; ; attempt++ {
		c := &Cluster{}
		err := c.launch(assets)
		if err == nil {
			return c, nil
		}
		c.Stop()
		if !errors.Is(err, errPortTaken) || attempt == 3 {
			return nil, fmt.Errorf("starting a test cluster: %w", err)
		}
	}
}

// Restart kills the API server and starts it again on the same address, with
// the same data and credentials. Every open watch breaks.
func (c *Cluster) Restart(tb testing.TB) {
	tb.Helper()
	c.RestartAfter(tb, func() {})
}

// RestartAfter is [Cluster.Restart], and keeps the API server down while a function runs.
func (c *Cluster) RestartAfter(tb testing.TB, whileDown func()) {
	tb.Helper()
	c.api.kill()
	// Other tests need the server, even if the function fails this one.
	defer func() {
		if err := c.api.start(); err != nil {
			tb.Fatalf("restarting the API server: %v", err)
		}
	}()
	whileDown()
}

// Stop ends both servers and removes their data. A second call does nothing.
func (c *Cluster) Stop() {
	c.api.kill()
	c.etcd.kill()
	_ = os.RemoveAll(c.dir) // A leftover temporary directory must not fail a test.
}

func findAssets() (string, error) {
	const advice = "run `make test`, which installs them, or set KUBEBUILDER_ASSETS to a directory that holds both"
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		return "", errors.New("kube-apiserver and etcd are needed: " + advice)
	}
	for _, name := range []string{"kube-apiserver", "etcd"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return "", fmt.Errorf("kube-apiserver and etcd are needed (%w): %s", err, advice)
		}
	}
	return filepath.Abs(dir)
}

func (c *Cluster) launch(assets string) error {
	addrs, err := freeAddresses(3)
	if err != nil {
		return err
	}
	etcdURL := "http://" + addrs[0].String()
	peerURL := "http://" + addrs[1].String()
	apiAddr := addrs[2]
	c.dir, err = os.MkdirTemp("", "kubetest-")
	if err != nil {
		return err
	}
	if err := c.writeCredentials("https://" + apiAddr.String()); err != nil {
		return err
	}
	c.http, err = rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	c.client, err = dynamic.NewForConfigAndClient(c.Config, c.http)
	if err != nil {
		return err
	}

	c.etcd = server{
		path:     filepath.Join(assets, "etcd"),
		args:     c.etcdArgs(etcdURL, peerURL),
		readyURL: etcdURL + "/health",
		client:   http.DefaultClient,
	}
	c.api = server{
		path:     filepath.Join(assets, "kube-apiserver"),
		args:     c.apiArgs(etcdURL, apiAddr.Port),
		readyURL: c.Config.Host + "/readyz",
		client:   c.http,
	}
	if err := c.etcd.start(); err != nil {
		return err
	}
	return c.api.start()
}

func (c *Cluster) etcdArgs(clientURL, peerURL string) []string {
	return []string{
		"--data-dir=" + c.file("etcd"),
		"--listen-client-urls=" + clientURL,
		"--advertise-client-urls=" + clientURL,
		"--listen-peer-urls=" + peerURL,
		"--initial-advertise-peer-urls=" + peerURL,
		"--initial-cluster=default=" + peerURL,
		"--unsafe-no-fsync",
	}
}

func (c *Cluster) apiArgs(etcdURL string, port int) []string {
	return []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", // The reconciler refuses a loopback address.
		fmt.Sprintf("--secure-port=%d", port),
		"--tls-cert-file=" + c.file(certFile),
		"--tls-private-key-file=" + c.file(keyFile),
		"--token-auth-file=" + c.file(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.file(signingKeyFile),
		"--service-account-signing-key-file=" + c.file(signingKeyFile),
		// Both plugins wait for controllers that do not run here.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		// Room for tens of thousands of LoadBalancer Services.
		"--service-cluster-ip-range=10.96.0.0/12,fd00:10:96::/112",
		"--service-node-port-range=1024-65535",
		"--enable-priority-and-fairness=false",
	}
}

func (c *Cluster) file(name string) string { return filepath.Join(c.dir, name) }

// must runs one step for a test. Its context is not the test's own, which is
// already cancelled when cleanup functions run.
func must(tb testing.TB, step func(context.Context) error) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := step(ctx); err != nil {
		tb.Fatal(err)
	}
}
