package scenario

import (
	"slices"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Volumes is what a scenario asks of its storage.
type Volumes struct {
	Position source.Position
	// Sized puts volumes on disks even if no step has a fault for them.
	Sized bool
	// Snapshots installs the CRDs of volume snapshots.
	Snapshots bool
}

func (v *Volumes) keys() []key {
	return []key{
		boolean.key("sized", &v.Sized, "Holds a claim to its capacity and an `emptyDir` to its `sizeLimit`. A disk fault among the steps does that too."),
		boolean.key("snapshots", &v.Snapshots, "Installs the CRDs of volume snapshots, unless `crds` has them."),
	}
}

func (v *Volumes) node() *yamlfile.Node {
	n := &yamlfile.Node{Kind: yamlfile.Map}
	if v.Sized {
		n = n.With("sized", literal("true"))
	}
	if v.Snapshots {
		n = n.With("snapshots", literal("true"))
	}
	return n
}

// NeedsDisks reports whether the volumes of s must be more than directories.
func (s *Scenario) NeedsDisks() bool {
	return s.Volumes.Sized || slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Traits().NeedsDisks })
}
