package aws_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/provider/aws"
)

func finds(t *testing.T, a *aws.Accelerators, host, resource string, want ...endpoint.Accelerator) {
	t.Helper()
	if got, err := a.Find(t.Context(), host, resource); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s, %s: got %v, %v, want %v", host, resource, got, err, want)
	}
}

func TestAcceleratorMatching(t *testing.T) {
	server := emulator.New(emulator.Options{})
	put := func(name, cluster, resource, host string) endpoint.Accelerator {
		return server.PutAccelerator(emulator.Accelerator{Name: name, DualStack: name == "a", Tags: emulator.ControllerTags(cluster, resource, host)})
	}
	a, b := put("a", "prod", "ingress/n/a", "Shared.elb"), put("b", "prod", "ingress/n/b", "Shared.elb")
	c := put("c", "prod", "service/n/c", "c.elb")
	put("other cluster", "Prod", "service/n/c", "c.elb")
	unmanaged := emulator.ControllerTags("prod", "service/n/c", "c.elb")
	delete(unmanaged, "aws-global-accelerator-controller-managed")
	server.PutAccelerator(emulator.Accelerator{Name: "unmanaged", Tags: unmanaged})

	finder := aws.NewAccelerators([]*aws.Provider{overHTTP(t, server, aws.Options{})}, "prod")
	finds(t, finder, "shared.elb", "ingress/n/a", a)
	finds(t, finder, "shared.elb", "ingress/n/third", a, b)
	finds(t, finder, "c.elb.", "ingress/n/a", c)
	finds(t, finder, "replaced.elb", "service/n/c", c)
	finds(t, finder, "none.elb", "service/n/none")
	if a.DualStackDNSName == "" || b.DualStackDNSName != "" {
		t.Errorf("dual-stack names: %v, %v", a, b)
	}
}

func TestAcceleratorCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := emulator.New(emulator.Options{})
		put := func(i int, host string) endpoint.Accelerator {
			return server.PutAccelerator(emulator.Accelerator{Name: fmt.Sprint(i), Tags: emulator.ControllerTags("prod", "", host)})
		}
		var all []endpoint.Accelerator
		for i := range 120 {
			all = append(all, put(i, fmt.Sprint(i)))
		}
		finder := aws.NewAccelerators([]*aws.Provider{inMemory(t, server, aws.Options{})}, "prod")
		for _, requests := range []int{2 + 120, 2} {
			server.ResetCounts()
			for i := range all {
				finds(t, finder, fmt.Sprint(i), "", all[i])
			}
			equal(t, "requests", server.Count("", ""), requests)
			time.Sleep(time.Minute)
		}
		finds(t, finder, "new", "")
		added, retagged := put(200, "new"), put(0, "retagged")
		server.RemoveAccelerator("1")
		time.Sleep(30 * time.Second)
		finds(t, finder, "1", "")
		finds(t, finder, "new", "", added)
		finds(t, finder, "retagged", "", retagged)
	})
}

func TestAcceleratorFailureIsNotAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := emulator.New(emulator.Options{})
		want := server.PutAccelerator(emulator.Accelerator{Name: "a", Tags: emulator.ControllerTags("prod", "", "lb")})
		finder := aws.NewAccelerators([]*aws.Provider{inMemory(t, server, aws.Options{})}, "prod")
		failFirst(server, 1, emulator.Forbidden)
		for range 5 {
			_, err := finder.Find(t.Context(), "lb", "")
			contains(t, fmt.Sprint(err), "globalaccelerator:ListAccelerators")
		}
		equal(t, "requests", server.Count("", ""), 1)
		time.Sleep(30 * time.Second)
		finds(t, finder, "lb", "", want)
	})
}

func TestAcceleratorsOutsideTheDNSRole(t *testing.T) {
	server := twoAccounts()
	want := server.PutAccelerator(emulator.Accelerator{Name: "a", Tags: emulator.ControllerTags("prod", "", "lb")})
	server.OnRequest(func(r emulator.Request) emulator.Fault {
		if r.Account != emulator.DefaultAccount {
			return emulator.Forbidden
		}
		return emulator.NoFault
	})
	finder := aws.NewAccelerators([]*aws.Provider{overHTTP(t, server, aws.Options{Roles: []string{otherRole}, ExternalID: "open"})}, "prod")
	finds(t, finder, "lb", "", want)
	finds(t, finder, "none", "")
}
