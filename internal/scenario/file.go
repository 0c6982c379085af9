package scenario

import (
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// The header of a file.
const (
	apiVersion   = "seatrial.dev/v1"
	kindScenario = "Scenario"
	kindSetup    = "Setup"
)

// elsewhere is a key that an earlier stage of loading has dealt with.
func elsewhere(name, noun string, described *schema, doc string) key {
	return key{name: name, noun: noun, schema: described, doc: doc, read: func(*reader, *yamlfile.Node) {}}
}

// entering makes a key change the scope, for itself and for those after it.
func (k key) entering(change func(*reader)) key {
	k.enter = change
	return k
}

// keys is the table of a file's top level. What is in scope grows along it.
func (s *Scenario) keys() []key {
	isolation := convert(oneOf("namespace", "cluster"), func(word string) bool { return word == "cluster" })
	paths := listOf("list of paths", filePath)
	invariants := listOf("list of conditions", later(listedCondition))
	return []key{
		elsewhere("apiVersion", "`"+apiVersion+"`", &schema{Const: apiVersion}, "The version of this language."),
		elsewhere("kind", "`Scenario`, `Setup`", &schema{Enum: []string{kindScenario, kindSetup}}, "A `Scenario` is run. A `Setup` is only extended."),
		elsewhere("extends", paths.noun, paths.schema, "The Setups that this file builds on."),
		elsewhere("vars", "map", &schema{Type: []string{"object"}}, "Values for expressions, as `vars.NAME`. `--set NAME=VALUE` overrides one."),
		elsewhere("matrix", "map of lists", &schema{Type: []string{"object"}, AdditionalProperties: &schema{Type: []string{"array"}}}, "Vars with several values. There is one run for each combination."),
		elsewhere("withheld", "map", &schema{Type: []string{"object"}}, "In a finding, the [values of Secrets](reports.md#secrets) that it leaves out, and where to get them."),
		someText.key("name", &s.Name, "What reports and `--run` call the scenario. The default is the file's name without its extension."),
		anyText.key("description", &s.Description, "What the scenario shows."),
		listOf("list of text", someText).key("tags", &s.Tags, "Words by which `--tags` chooses scenarios."),
		period.key("timeout", &s.Timeout, "How long the whole run may take.").or("5m"),
		isolation.key("isolation", &s.Isolated, "With `namespace`, the run shares a control plane with others. With `cluster` it has one of its own.").or("namespace"),
		namespaceName.key("namespace", &s.Namespace, "The name of the run's namespace, for manifests and commands that depend on it. It implies `isolation: cluster`. The default is a new name for each run."),
		oneOf("loopback", "namespaces", "auto").key("network", &s.Network, "`namespaces` is a real [network](#the-network) of the run's own, `loopback` relays on 127.0.0.0/8, "+
			"and `auto` is the first where the host allows it. The default is `namespaces` for a scenario that needs it, and otherwise `loopback`."),
		listOf("list of `HOST:PORT`", egress).key("egress", &s.Egress, "What the run may reach outside its network, over TCP. A host is a DNS name, `localhost` or an IPv4 address."),
		recordOf("volumes", (*Volumes).keys).key("volumes", &s.Volumes, "What [volumes](disks.md) can do beyond holding files."),
		images.key("images", &s.Images, "Where [images](#images) come from, by name."),
		listOf(pathsOrCharts, installedPath(&s.installed)).key("install", &s.Install, "All that the project deploys: files, directories, kustomizations and [charts](#charts). Every object in them [takes effect](installing.md)."),
		listOf(pathsOrCharts, manifestPath("CustomResourceDefinition")).key("crds", &s.CRDs, "CustomResourceDefinitions, installed before the controllers start."),
		listOf("list of API groups", knownGroup).key("knownCRDs", &s.KnownCRDs, "[Well-known groups](add-ons.md#well-known-crds) whose CRDs the cluster has, "+
			"such as `monitoring.coreos.com`. [cert-manager](add-ons.md#cert-manager) is there whenever the manifests or the roles mention it."),
		listOf(pathsOrCharts, manifestPath()).key("webhooks", &s.Webhooks, "Webhook configurations, installed before the controllers start."),
		recordOf("explore", exploreKeys).key("explore", &s.Masks, "Settings for `seatrial explore`."),

		listOf(manifests.noun, later(manifests)).key("before", &s.Before, "Objects that are applied before the controllers start.").
			entering(func(r *reader) { r.outline.names["ns"] = true }),
		controllers.key("controllers", &s.Controllers, "The controllers under test, by name. They start before the first step."),
		s.versions().key("versions", &s.Versions, "Other releases of the controllers, by name, for `upgrade` steps and for exploring upgrades. The top level is the version `current`."),
		versionName.key("startAt", &s.StartAt, "The version at which the run begins. The default is `current`."),
		listOf("list of rules", later(podRule)).key("pods", &s.Pods, "What runs in place of which containers."),

		stepList().key("steps", &s.Steps, "What happens, in order.").
			entering(func(r *reader) { r.scope.World = notYet{} }),

		invariants.key("always", &s.Always, "Conditions that must hold at every revision.").
			entering(func(r *reader) { r.outline.names = set{"vars": true, "ns": true} }),
		invariants.key("never", &s.Never, "Conditions that must hold at no revision."),
	}
}

var maskSyntax = regexp.MustCompile(`^[^:\s]+:\S.*$`)

var masks = listOf("list of `Kind:field.path`", textThat("text", func(r *reader, n *yamlfile.Node, text string) {
	if !maskSyntax.MatchString(text) {
		r.want(n, "Kind:field.path, such as Secret:data.password")
	}
}))

func exploreKeys(field *[]string) []key {
	return []key{masks.key("masks", field,
		"Fields that may differ from run to run, and that exploration leaves out when it compares outcomes.")}
}

// read fills s from a file that has been merged with all that it extends.
func (s *Scenario) read(r *reader, n *yamlfile.Node) {
	// Only the file that is run can withhold values, and they have been restored.
	keys := slices.DeleteFunc(s.keys(), func(k key) bool { return k.name == "withheld" })
	r.charts.apiVersions, r.outline.file = r.apiVersionsIn(n), n
	sound := r.fill(withoutNulls(n, keys), "a scenario", keys)
	// A run that shares its control plane sees no other namespace, so all would be absent there.
	s.Isolated = s.Isolated || r.outline.leavesNamespace || s.Namespace != ""
	s.assumptions = r.outline.assumptions
	if sound {
		s.checkInstall(r)
		s.checkVersions(r)
	}
	if s.Network != "" {
		s.NetworkPosition = n.Get("network").Position
	}
	if s.Volumes != (Volumes{}) {
		s.Volumes.Position = n.Get("volumes").Position
	}
	s.Egress = distinctEgress(s.Egress)
	s.checkNetwork(r)
	seen := set{}
	s.Tags = slices.DeleteFunc(s.Tags, func(tag string) bool {
		defer func() { seen[tag] = true }()
		return seen[tag]
	})
}
