package cli

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zonekeel/zonekeel/endpoint"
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
