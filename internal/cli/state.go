package cli

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/state/configmap"
)

// stateMode is the value of --state.
type stateMode string

const (
	stateAuto     stateMode = "auto"
	stateRequired stateMode = "required"
	stateOff      stateMode = "off"
)

type stateFlags struct {
	mode stateMode
	name string
}

// statePrefix returns what the names of the ConfigMaps begin with.
func (c *config) statePrefix() string { return cmp.Or(c.state.name, c.leaseName()) }

// checkState returns an error if the ConfigMaps cannot have the names that the flags lead to.
func (c *config) checkState() error {
	if c.state.name == "" {
		return nil
	}
	for _, document := range state.Names() {
		if len(validation.IsDNS1123Subdomain(c.state.name+"-"+document)) > 0 {
			return fmt.Errorf("--state-name: %s cannot begin the name of a ConfigMap", endpoint.Quote(c.state.name))
		}
	}
	return nil
}

// statePlace returns the namespace and the prefix of the ConfigMaps.
func (c *config) statePlace() (types.NamespacedName, error) {
	lease, err := c.lease()
	return types.NamespacedName{Namespace: lease.Namespace, Name: c.statePrefix()}, err
}

// openStore returns the store that the flags name, or nil if there is no cluster or the state is off. It sends no request.
func (c *config) openStore(cluster *rest.Config) (*configmap.Store, error) {
	if cluster == nil || c.state.mode == stateOff {
		return nil, nil
	}
	place, err := c.statePlace()
	if err != nil {
		return nil, err
	}
	return configmap.New(cluster, place.Namespace, place.Name)
}

// unreadState returns a note if a dry run was not allowed to read the stored state.
func unreadState(status *controller.Status, store *configmap.Store) []string {
	if !errors.Is(status.NotStored, state.ErrDenied) {
		return nil
	}
	return []string{"You may not read " + store.Describe("*") + ", so any holds, pins and freeze that are stored there are left out."}
}
