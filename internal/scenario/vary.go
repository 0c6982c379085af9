package scenario

import (
	"slices"
	"strconv"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Launch is a change to the way in which a controller runs. The zero value changes nothing.
type Launch struct {
	// Replicas is the fewest that it is to have.
	Replicas int
	// Deferred has it wait for a `start` step.
	Deferred bool
	MayExit  bool
}

// Launching returns a copy of s in which one controller is launched in another way. It can still be encoded.
func (s *Scenario) Launching(name string, launch Launch) *Scenario {
	varied := *s
	varied.Controllers = slices.Clone(s.Controllers)
	for i, c := range varied.Controllers {
		if c.Name != name || launch == (Launch{}) {
			continue
		}
		spec := c.Spec.Map(func(spec Controller) Controller {
			spec.Replicas, spec.Autostart, spec.MayExit = max(spec.Replicas, launch.Replicas), spec.Autostart && !launch.Deferred, spec.MayExit || launch.MayExit
			return spec
		})
		if spec.node = c.Spec.node; spec.node != nil {
			write := func(wanted bool, key, text string) {
				if typed, err := yamlfile.Parse([]byte(text), spec.position); wanted && err == nil {
					spec.node = spec.node.With(key, typed[0])
				}
			}
			write(launch.Replicas > c.Spec.preview.Replicas, "replicas", strconv.Itoa(launch.Replicas))
			write(launch.Deferred, "autostart", "false")
			write(launch.MayExit, "mayExit", "true")
		}
		varied.Controllers[i].Spec = spec
	}
	return &varied
}

// Map returns a part that resolves to what change makes of l, and cannot be encoded. Change must not modify what it is given.
func (l Lazy[T]) Map(change func(T) T) Lazy[T] {
	return Lazy[T]{position: l.position, preview: change(l.preview), resolve: func(scope expr.Scope) (T, error) {
		value, err := l.Resolve(scope)
		if err != nil {
			return value, err
		}
		return change(value), nil
	}}
}
