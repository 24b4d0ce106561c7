//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zonekeel/zonekeel/internal/state/configmap"
)

var deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}

// chartValues keep a release to the scene's namespace, and make it quick.
const chartValues = `
namespaced: true
sources: [service]
policy: sync
txtOwnerId: e2e
interval: 1s
serviceAccount: {name: dns}
`

// installation is the chart's release "zonekeel" in the scene's namespace.
type installation struct {
	// account has only the chart's RBAC.
	account account
	// args are the container's.
	args []string
}

// installChart applies what the chart renders with these extraArgs. No pod runs until [installation.startReplica].
func (s *scene) installChart(extraArgs ...string) installation {
	s.Helper()
	helm := exec.CommandContext(s.Context(), "helm", "template", "zonekeel", "../../../deploy/chart",
		"--namespace", s.namespace, "--kube-version=1.34.0", "--values=-")
	helm.Env = append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig)
	helm.Stdin = strings.NewReader(chartValues + "extraArgs: [" + strings.Join(extraArgs, ", ") + "]")
	helm.Stderr = s.Output()
	manifests, err := helm.Output()
	s.must(err)
	s.apply(string(manifests))

	dns := s.account()
	dns.awaitAccess("$NS", true)
	store, err := configmap.New(dns.config, s.namespace, "zonekeel")
	s.must(err)
	s.eventually(func() error {
		_, err := store.Get(s.Context(), "state")
		return err
	})
	return installation{account: dns, args: list[appsv1.Deployment](s, deployments)[0].Spec.Template.Spec.Containers[0].Args}
}

// startReplica does what the kubelet would.
func (i installation) startReplica() *process {
	i.account.s.Helper()
	return i.account.s.startExactly(i.account.Options, i.args...)
}
