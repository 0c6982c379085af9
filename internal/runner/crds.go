package runner

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// definitions are the CRDs of a scenario's `install` and `crds`. Runs share them, so they are never modified.
type definitions struct {
	crds []*apiextensionsv1.CustomResourceDefinition
	// key is equal for scenarios whose CRDs are identical.
	key string
	// written is where each CRD stands, by name.
	written map[string]source.Position
}

// crdCache reads each list of paths once. Its zero value is ready, and it is safe for concurrent use.
type crdCache struct {
	mu      sync.Mutex
	byPaths map[string]*definitions
}

// CRDs returns those that a scenario installs, which the caller must not modify. It is nil if they cannot be read, as a run will then say.
func (p *Pool) CRDs(s *scenario.Scenario) []*apiextensionsv1.CustomResourceDefinition {
	if read, err := p.crds.read(s); err == nil {
		return read.crds
	}
	return nil
}

// Reread has later runs read their CRDs afresh. A pool otherwise reads each scenario's once.
func (p *Pool) Reread() {
	p.crds.mu.Lock()
	defer p.crds.mu.Unlock()
	clear(p.crds.byPaths)
}

func (c *crdCache) read(s *scenario.Scenario) (*definitions, error) {
	key := strconv.Itoa(len(s.Install))
	for _, path := range slices.Concat(s.Install, s.CRDs) {
		absolute, err := filepath.Abs(path.Path)
		settings, unwritable := json.Marshal(path.Chart)
		if err := errors.Join(err, unwritable); err != nil {
			return nil, path.Position.Errorf("%w", err)
		}
		key += absolute + string(settings) + "\x00"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byPaths[key]; known != nil {
		return known, nil
	}
	read, err := readCRDs(s)
	if err != nil {
		return nil, err
	}
	if c.byPaths == nil {
		c.byPaths = map[string]*definitions{}
	}
	c.byPaths[key] = read
	return read, nil
}

func readCRDs(s *scenario.Scenario) (*definitions, error) {
	isOther := func(o manifest.Object) bool { return o.GetKind() != "CustomResourceDefinition" }
	written := slices.DeleteFunc(s.Installed(), isOther)
	for _, path := range s.CRDs {
		objects, err := path.Objects()
		if err != nil {
			return nil, err
		}
		if objects = slices.DeleteFunc(objects, isOther); len(objects) == 0 {
			return nil, path.Position.Errorf("%s holds no CustomResourceDefinition", path.Path)
		}
		written = append(written, objects...)
	}
	d := &definitions{written: map[string]source.Position{}}
	// As with kubectl, the last definition of a name is the one that stays.
	byName := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, object := range written {
		if version := apiextensionsv1.SchemeGroupVersion.String(); object.GetAPIVersion() != version {
			return nil, object.Position.Errorf("a CustomResourceDefinition must be %s, not %s", version, object.GetAPIVersion())
		}
		crd, err := manifest.As[apiextensionsv1.CustomResourceDefinition](object)
		if err != nil {
			return nil, err
		}
		byName[crd.Name], d.written[crd.Name] = crd, object.Position
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		d.crds = append(d.crds, byName[name])
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(d.crds); err != nil {
		return nil, err
	}
	d.key = string(hash.Sum(nil))
	return d, nil
}

// withSnapshots adds those CRDs of volume snapshots that the user has not written.
func (d *definitions) withSnapshots() *definitions {
	missing := slices.DeleteFunc(node.SnapshotCRDs(), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		_, own := d.written[crd.Name]
		return own
	})
	return &definitions{crds: slices.Concat(d.crds, missing), key: d.key + "snapshots", written: d.written}
}

// blame gives the API server's refusal of a CRD the place where that is written.
func (d *definitions) blame(err error) error {
	if refused, ok := errors.AsType[*controlplane.CRDError](err); ok && (apierrors.IsInvalid(refused) || apierrors.IsBadRequest(refused)) {
		return d.written[refused.Name].Errorf("%w", refused)
	}
	return err
}
