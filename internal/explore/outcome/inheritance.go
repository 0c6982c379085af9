package outcome

import (
	"slices"
	"strings"
)

// Upgrade says that a run began with an older version than the baselines'. The
// new one need not make over what it inherits, so long as it does all that is asked of it later.
type Upgrade struct {
	// After is the last checkpoint before it.
	After int
	// Inherited is what the older version left.
	Inherited *Snapshot
}

// inherits reports whether all that a class has now was made by the older version.
func (c *comparison) inherits(of class) bool {
	return c.Upgrade != nil && !slices.ContainsFunc(c.after.classes[of], func(o *object) bool {
		was := c.Upgrade.Inherited.objects[o.Key]
		return was == nil || was.uid != o.uid
	})
}

// leftAsItWas is true of a field that is as the older version left it, and that the baselines have not changed since.
func (c *comparison) leftAsItWas(of class, at string) bool {
	if !c.inherits(of) || slices.ContainsFunc(c.after.classes[of], func(o *object) bool {
		return o.fields[at].value != c.Upgrade.Inherited.objects[o.Key].fields[at].value
	}) {
		return false
	}
	then := c.checkpoints[c.Upgrade.After][0].classes[of]
	// An object that was being made at the upgrade has had its fields since the next checkpoint, but its status is for the new version to complete.
	if len(then) == 0 && c.To > c.Upgrade.After && !strings.HasPrefix(at, "status") {
		then = c.checkpoints[c.Upgrade.After+1][0].classes[of]
	}
	return len(then) > 0 && slices.Equal(valuesOf(then, at), valuesOf(c.wanted[0].classes[of], at))
}

// isRelic is true of objects that only the older version makes, and that will go with their owner.
func (c *comparison) isRelic(of class) bool {
	return c.inherits(of) && !slices.ContainsFunc(c.after.classes[of], func(o *object) bool { return !o.owned }) &&
		!slices.ContainsFunc(slices.Concat(c.checkpoints...), func(s state) bool { return len(s.classes[of]) > 0 })
}

// mayBeReplaced is true of what holds no data, since a new version may have to replace an object whose fields are immutable.
func (c *comparison) mayBeReplaced(of class) bool {
	return c.Upgrade != nil && isBuiltIn(of.resource.Group) && !slices.Contains([]string{"Secret", "PersistentVolumeClaim", "Namespace"}, of.kind)
}
