package tools

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// oldestKubernetes is the first version whose controller manager knows its controllers by the names that the harness uses.
const oldestKubernetes = "1.28"

func olderThan(version, oldest string) bool {
	return slices.Compare(numbers(version), numbers(oldest)) < 0
}

// serverVersions holds the version at each path, since every control plane looks for its servers again.
var serverVersions sync.Map

// refuseOld is for a program that was found where no version was asked for. kubectl may be
// of any age. So may a server that gives no version, or the 0.0.0 of a build from
// source: if it does not work, its own log says why.
func refuseOld(ctx context.Context, found Found) error {
	if found.Program != APIServer && found.Program != ControllerManager {
		return nil
	}
	known, ok := serverVersions.Load(found.Path)
	if !ok {
		printed, err := found.Program.versionAt(ctx, found.Path)
		if err != nil {
			return context.Cause(ctx)
		}
		known = printed
		serverVersions.Store(found.Path, known)
	}
	if version := known.(string); version != "0.0.0" && olderThan(version, oldestKubernetes) {
		return fmt.Errorf("%s (%s) is Kubernetes %s, and Seatrial needs %s or later: name a directory with a later one, or have one installed with --kubernetes %s",
			found.Path, found.Origin, version, oldestKubernetes, DefaultKubernetes)
	}
	return nil
}

// refuseOldServers keeps any of Kubernetes from being installed beside a server that will be refused.
func (o Options) refuseOldServers(ctx context.Context) error {
	if o.Kubernetes != "" {
		return nil
	}
	_, err := o.locate(ctx, APIServer, "")
	if err == nil {
		var wanted string
		if wanted, err = o.wanted(ctx, ControllerManager); err == nil {
			_, err = o.locate(ctx, ControllerManager, wanted)
		}
	}
	return err
}
