package runner

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// needsOf gives the needs of the version at which a scenario begins, on a control plane that suits those that may follow.
func (p *Pool) needsOf(s *scenario.Scenario) (*needs, error) {
	first, err := p.needsAt(s.At(s.FirstVersion()))
	versions := s.VersionsInUse()
	if err != nil || len(versions) == 1 {
		return first, err
	}
	first.upgrades = map[string]*needs{}
	for _, version := range versions {
		upgrade, err := s.At(version).AsUpgrade()
		if err != nil {
			return nil, err
		}
		n, err := p.needsAt(upgrade)
		if err != nil {
			return nil, err
		}
		first.upgrades[version] = n
		first.isolated = first.isolated || n.isolated || n.planeKey() != first.planeKey()
		first.certManager = first.certManager || n.certManager
	}
	return first, nil
}

// upgrader replaces one version of a run's controllers by another. It makes one upgrade at a time.
type upgrader struct {
	*Run
	pool *Pool
	// upgrades are the needs of each version, and running those of the one that runs.
	upgrades map[string]*needs
	running  *needs
	count    int
}

func (u *upgrader) prebuild() error {
	for _, version := range u.scenario.VersionsInUse()[1:] {
		if err := launcher.Prebuild(u.ctx, u.launcherOptions(u.pool, version, u.upgrades[version])); err != nil {
			return err
		}
	}
	return nil
}

func (u *upgrader) replace(ctx context.Context, version string) (*launcher.Launcher, error) {
	next, old, wasInstalled := u.upgrades[version], u.launcher, u.installed
	if next == nil {
		return nil, source.Position{}.Errorf("the run was not set up with that version; its set-up needs `versions` and `startAt`")
	}
	if err := old.Retire(ctx); err != nil {
		return nil, err
	}
	if err := u.replaceCRDs(ctx, next); err != nil {
		return nil, err
	}
	u.running = next
	if err := u.install(next); err != nil {
		return nil, err
	}
	if err := wasInstalled.RemoveWhatLacks(ctx, u.installed); err != nil {
		return nil, err
	}
	if err := u.awaitCertificates(); err != nil {
		return nil, err
	}
	u.count++
	options := u.launcherOptions(u.pool, version, next)
	options.Previous, options.Dir = old, fmt.Sprintf("%s-%d", options.Dir, u.count)
	started, err := launcher.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	u.launcher = started
	return started, old.RemoveDeployments(ctx)
}

// replaceCRDs leaves those that the next version lacks, as Helm and kubectl do, since their objects would go with them.
func (u *upgrader) replaceCRDs(ctx context.Context, next *needs) error {
	changed := slices.DeleteFunc(slices.Clone(next.crds), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return slices.ContainsFunc(u.running.crds, func(old *apiextensionsv1.CustomResourceDefinition) bool { return reflect.DeepEqual(old, crd) })
	})
	if len(changed) == 0 {
		return nil
	}
	err := u.cluster.plane.ReplaceCRDs(ctx, changed)
	if refused, ok := errors.AsType[*controlplane.CRDError](err); ok && apierrors.IsInvalid(refused) {
		return &check.Violation{
			Message: fmt.Sprintf("the API server refuses the new CRD %s, of %s", refused.Name, next.written[refused.Name]),
			Details: []string{refused.Cause.Error()},
		}
	} else if err != nil {
		return err
	}
	return u.cluster.kinds.Load()
}
