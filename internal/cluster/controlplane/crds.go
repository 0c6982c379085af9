package controlplane

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"

	"github.com/seatrial/seatrial/internal/history"
)

func isCRD(change *history.Change) bool {
	return change.Kind == "CustomResourceDefinition" && change.Group == apiextensionsv1.GroupName
}

// conditionOf reads a condition without the cost of decoding the schemas.
func conditionOf(crd *history.Change, kind apiextensionsv1.CustomResourceDefinitionConditionType) apiextensionsv1.CustomResourceDefinitionCondition {
	var partial struct {
		Status apiextensionsv1.CustomResourceDefinitionStatus `json:"status"`
	}
	_ = utiljson.Unmarshal(crd.Object, &partial) // The feed has decoded it once.
	for _, condition := range partial.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return apiextensionsv1.CustomResourceDefinitionCondition{}
}

func established(crd *history.Change) bool {
	return conditionOf(crd, apiextensionsv1.Established).Status == apiextensionsv1.ConditionTrue
}

// install returns once the API server serves and lists the kinds.
func (p *Plane) install(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	if len(crds) == 0 {
		return nil
	}
	group, each := errgroup.WithContext(ctx)
	for _, crd := range crds {
		group.Go(func() error {
			if err := p.establish(each, crd); err != nil {
				return &CRDError{Name: crd.Name, Cause: err}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return p.awaitDiscovery(ctx)
}

// CRDError says which of Options.CRDs could not be installed.
type CRDError struct {
	Name  string
	Cause error
}

func (e *CRDError) Error() string { return fmt.Sprintf("install the CRD %s: %v", e.Name, e.Cause) }

func (e *CRDError) Unwrap() error { return e.Cause }

func (p *Plane) establish(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	// A definition that was exported from a cluster has these, and a new one may not.
	crd = crd.DeepCopy()
	crd.ResourceVersion, crd.UID = "", ""
	if _, err := p.crds.Create(ctx, crd, metav1.CreateOptions{}); err != nil {
		return err
	}
	for after := int64(0); ; {
		change, err := p.feed.await(ctx, func(change *history.Change) bool {
			return isCRD(change) && change.Name == crd.Name && change.Revision > after &&
				(established(change) || conditionOf(change, apiextensionsv1.NamesAccepted).Status == apiextensionsv1.ConditionFalse)
		})
		if err != nil {
			return err
		}
		if !established(change) {
			return fmt.Errorf("its names are not accepted: %s", conditionOf(change, apiextensionsv1.NamesAccepted).Message)
		}
		if err := p.backdate(ctx, change); !apierrors.IsConflict(err) {
			return err
		}
		after = change.Revision
	}
}

// backdate spares the first objects of a new kind the two seconds for which the
// API server holds each back, so that other API servers may catch up.
func (p *Plane) backdate(ctx context.Context, change *history.Change) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := change.Decode(&crd); err != nil {
		return err
	}
	apihelpers.FindCRDCondition(&crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))
	_, err := p.crds.UpdateStatus(ctx, &crd, metav1.UpdateOptions{})
	return err
}

// awaitDiscovery returns once discovery lists every established CRD.
func (p *Plane) awaitDiscovery(ctx context.Context) error {
	err := poll(ctx, func() error {
		_, lists, err := p.discovery.ServerGroupsAndResources()
		if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
			return err
		}
		for _, change := range p.feed.find(isCRD) {
			var crd apiextensionsv1.CustomResourceDefinition
			if err := change.Decode(&crd); err != nil {
				return err
			}
			if apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) && !listed(&crd, lists) {
				return fmt.Errorf("%s is not listed", crd.Name)
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("wait for the API server to list its CRDs: %w", err)
	}
	return nil
}

func listed(crd *apiextensionsv1.CustomResourceDefinition, lists []*metav1.APIResourceList) bool {
	for _, version := range crd.Spec.Versions {
		if version.Served && !slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == crd.Spec.Group+"/"+version.Name &&
				slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural })
		}) {
			return false
		}
	}
	return true
}
