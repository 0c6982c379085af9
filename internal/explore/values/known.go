package values

import (
	"fmt"
	"strings"
)

// wellKnown gives the choices for a field that has the name and the shape of one in a pod's spec, or nil. A value
// that is drawn leaf by leaf would hardly ever be valid there, and it is known where each must show.
func (f *field) wellKnown() []choice {
	choices := f.byNameAndShape()
	// A field such as backupResources is for pods that may not be there.
	if name := strings.ToLower(f.name); name != "resources" && strings.HasSuffix(name, "resources") || name != "nodeselector" && strings.HasSuffix(name, "nodeselector") {
		for i := range choices {
			choices[i].shows, choices[i].showsIn = "", ""
		}
	}
	return choices
}

func (f *field) byNameAndShape() []choice {
	const (
		toleration = `{"key":"seatrial.dev/explored","operator":"Exists"}`
		variable   = `{"name":"SEATRIAL_EXPLORED","value":"yes"}`
		affinity   = `{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"kubernetes.io/os","operator":"In","values":[%q]}]}]}}}`
		inPod      = `{"spec":{%q:%s}}`
		inSome     = `{"spec":{"containers":[{%q:%s}]}}`
	)
	shown := func(where, name, to, part string) choice {
		return choice{to: to, shows: fmt.Sprintf(where, name, part), showsIn: "pod"}
	}
	has := func(member string) bool {
		schema := f.schema
		if schema.Items != nil && schema.Items.Schema != nil {
			schema = schema.Items.Schema
		}
		_, has := schema.Properties[member]
		return has
	}
	isList, isText := f.schema.Type == "array", f.schema.Type == "string" && len(f.schema.Enum) == 0
	switch name := strings.ToLower(f.name); {
	case strings.HasSuffix(name, "nodeselector") && f.schema.AdditionalProperties != nil:
		const linux = `{"kubernetes.io/os":"linux"}`
		return []choice{shown(inPod, "nodeSelector", linux, linux), {to: `{"seatrial.dev/nowhere":"yes"}`, bad: true}}
	case name == "affinity" && has("nodeAffinity"):
		linux := fmt.Sprintf(affinity, "linux")
		return []choice{shown(inPod, "affinity", linux, linux), {to: fmt.Sprintf(affinity, "nowhere"), bad: true, rank: 1}}
	case name == "tolerations" && isList && has("operator"):
		return []choice{shown(inPod, "tolerations", f.appended(toleration), "["+toleration+"]")}
	case strings.HasSuffix(name, "resources") && has("requests") && has("limits") && !f.holdsStorage():
		const little = `{"requests":{"cpu":"7m"}}`
		return []choice{shown(inSome, "resources", little, little), {to: `{"requests":{"cpu":"9000"},"limits":{"cpu":"9000"}}`, bad: true, rank: 1}}
	case (name == "env" || name == "extraenv" || name == "envvars") && isList && has("value"):
		return []choice{shown(inSome, "env", f.appended(variable), "["+variable+"]")}
	case name == "imagepullsecrets" && isList && has("name"):
		const secret = `{"name":"explored"}`
		return []choice{shown(inPod, "imagePullSecrets", f.appended(secret), "["+secret+"]")}
	case name == "priorityclassname" && isText:
		const class = `"system-cluster-critical"`
		return []choice{shown(inPod, "priorityClassName", class, class), {to: `"missing"`, bad: true, rank: 1}}
	case (name == "podannotations" || name == "podlabels") && f.schema.AdditionalProperties != nil:
		const entry = `{"seatrial.dev/explored":"yes"}`
		return []choice{shown(`{"metadata":{%q:%s}}`, strings.TrimPrefix(name, "pod"), entry, entry)}
	case strings.HasSuffix(name, "securitycontext") && has("runAsGroup"):
		return []choice{{to: `{"runAsGroup":1001}`}}
	case strings.HasSuffix(name, "probe") && has("failureThreshold"):
		return []choice{{to: `{"failureThreshold":7}`, rank: 1}}
	}
	return nil
}
