package coverage

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// Right is what a controller's rules grant it on one resource. Its JSON form is part of report.json.
type Right struct {
	Controller string `json:"controller"`
	APIGroup   string `json:"apiGroup"`
	// Resource is as in a rule: "pods", "pods/exec" or "*".
	Resource     string `json:"resource"`
	ResourceName string `json:"resourceName,omitempty"`
	// Used and Unused are the verbs that were granted.
	Used   []string `json:"used,omitempty"`
	Unused []string `json:"unused,omitempty"`
}

// Subject names what the right is about: "statefulsets.apps/status", or "configmaps named lock".
func (r Right) Subject() string {
	resource, subresource, _ := strings.Cut(r.Resource, "/")
	if r.APIGroup != "" {
		resource += "." + r.APIGroup
	}
	if resource = path.Join(resource, subresource); r.ResourceName != "" {
		return resource + " named " + r.ResourceName
	}
	return resource
}

func (r Right) compare(other Right) int {
	return cmp.Or(cmp.Compare(r.Controller, other.Controller), cmp.Compare(r.APIGroup, other.APIGroup),
		cmp.Compare(r.Resource, other.Resource), cmp.Compare(r.ResourceName, other.ResourceName))
}

// visibleVerbs are those of requests. The API server asks for others, such as bind and escalate, out of sight.
var visibleVerbs = []string{rbacv1.VerbAll, "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// RightsOf sets a controller's rules beside the requests that it made.
func RightsOf(controller string, rules []rbacv1.PolicyRule, entries []history.Entry) (rights []Right) {
	asked := map[request]bool{}
	for _, entry := range entries {
		if r := entry.Request; r != nil && r.Party.Reference() == "controller/"+controller {
			for _, verb := range verbsOf(r) {
				asked[request{verb, r.Group, r.Resource, r.Subresource, r.Name}] = true
			}
		}
	}
	for _, rule := range rules {
		for _, right := range expand(controller, rule) {
			for _, verb := range rule.Verbs {
				switch {
				case !slices.Contains(visibleVerbs, verb):
				case right.allowsAny(verb, asked):
					right.Used = append(right.Used, verb)
				default:
					right.Unused = append(right.Unused, verb)
				}
			}
			if len(right.Used)+len(right.Unused) > 0 {
				rights = append(rights, right)
			}
		}
	}
	return MergeRights(rights)
}

type request struct{ verb, group, resource, subresource, name string }

// verbsOf gives those that a request takes.
func verbsOf(r *history.Request) []string {
	switch {
	case r.Verb == "exec":
		// It is get over WebSocket and create over SPDY, and a client falls back from one to the other.
		return []string{"get", "create"}
	case r.Code == http.StatusCreated:
		// An apply or an update may create.
		return []string{r.Verb, "create"}
	}
	return []string{r.Verb}
}

// expand gives a right, with no verbs yet, for each thing that a rule names.
func expand(controller string, rule rbacv1.PolicyRule) (rights []Right) {
	names := rule.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			for _, name := range names {
				// No request is for that: some clusters ask for it when an owner reference is set.
				if !strings.HasSuffix(resource, "/finalizers") {
					rights = append(rights, Right{Controller: controller, APIGroup: group, Resource: resource, ResourceName: name})
				}
			}
		}
	}
	return rights
}

func (r Right) allowsAny(verb string, asked map[request]bool) bool {
	for a := range asked {
		if (verb == rbacv1.VerbAll || verb == a.verb) && (r.APIGroup == rbacv1.APIGroupAll || r.APIGroup == a.group) &&
			(r.ResourceName == "" || r.ResourceName == a.name) &&
			slices.Contains([]string{rbacv1.ResourceAll, path.Join(a.resource, a.subresource), "*/" + a.subresource}, r.Resource) {
			return true
		}
	}
	return false
}

// MergeRights joins the rights of several runs: a verb is used if any run used it.
func MergeRights(lists ...[]Right) (merged []Right) {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	all := slices.Concat(lists...)
	slices.SortFunc(all, Right.compare)
	for _, right := range all {
		if len(merged) == 0 || merged[len(merged)-1].compare(right) != 0 {
			merged = append(merged, right)
		}
		last := &merged[len(merged)-1]
		last.Used = union(last.Used, right.Used)
		last.Unused = slices.DeleteFunc(union(last.Unused, right.Unused), func(verb string) bool { return slices.Contains(last.Used, verb) })
	}
	return merged
}
