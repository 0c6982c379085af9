package outcome

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

var containerImage = regexp.MustCompile(`^spec\.containers\[[^\]]*\]\.image$`)

// pods compares what matters of the pods that built-in controllers make: that they are ready, and that none has
// been left on an old image, as happens where the controller under test is the one to restart them.
func (c *comparison) pods() {
	c.readyPods(derivative)
	if c.Upgrade != nil {
		return
	}
	wanted := map[string]bool{}
	for _, s := range c.wanted {
		maps.Copy(wanted, s.runningImages())
	}
	for _, image := range slices.Sorted(maps.Keys(c.after.runningImages())) {
		if !wanted[image] && c.wasWanted(image) {
			const runsIt = "objects('pod').filter(p, p.status.phase == 'Running' && p.spec.containers.exists(c, c.image == %q)).size() == 0"
			c.report(Difference{
				severity: derivative, Cause: "old image", id: fmt.Sprint("old image at ", c.To),
				Text: "a pod still runs " + image, After: []Step{{Check: fmt.Sprintf(runsIt, image)}},
			})
		}
	}
}

// wasWanted reports whether the baselines ran an image at an earlier checkpoint.
func (c *comparison) wasWanted(image string) bool {
	return slices.ContainsFunc(c.checkpoints[:c.To], func(states []state) bool { return states[0].runningImages()[image] })
}

func (s state) runningImages() map[string]bool {
	images := map[string]bool{}
	for _, o := range s.objects {
		if !o.derived || o.Kind != "Pod" || o.otherNamespace != "" || o.fields["status.phase"].text != "Running" {
			continue
		}
		for at, f := range o.fields {
			if containerImage.MatchString(at) {
				images[f.text] = true
			}
		}
	}
	return images
}
