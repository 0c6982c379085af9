package runner

import (
	"slices"

	"github.com/seatrial/seatrial/internal/cluster/certmanager"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

// addKnownCRDs comes after all of the scenario's own have been read.
func (n *needs) addKnownCRDs(s *scenario.Scenario) {
	if s.Volumes.Snapshots || slices.Contains(s.KnownCRDs, known.Snapshots) {
		n.definitions = n.withSnapshots()
	}
	var present []string
	for _, crd := range n.crds {
		present = append(present, crd.Name)
	}
	addOns := s.AddOns(present)
	extended := *n.definitions
	for _, kind := range addOns.Kinds {
		extended.crds, extended.key = append(slices.Clip(extended.crds), kinds.Define(kind)), extended.key+" "+kind.Name()
	}
	n.definitions, n.certManager = &extended, addOns.CertManager
}

func (r *Run) startCertManager(needs *needs) (err error) {
	if !needs.certManager {
		return nil
	}
	r.certManager, err = certmanager.Start(r.ctx, certmanager.Options{
		Plane: r.cluster.plane, Namespace: r.namespace, Isolated: r.isolated,
		Yields: !slices.Contains(r.scenario.KnownCRDs, known.CertManager), Log: r.logs.Writer(certmanager.Name),
	})
	if err == nil {
		r.atClose(infallible(r.certManager.Close))
	}
	return err
}

// awaitCertificates lets controllers and steps find the Secrets of the Certificates that came before them.
func (r *Run) awaitCertificates() error {
	if r.certManager == nil {
		return nil
	}
	return r.certManager.Settle(r.ctx)
}

func (r *Run) isIssuing() bool { return r.certManager != nil && r.certManager.Busy() }
