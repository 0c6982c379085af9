package suite

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha2"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

const chainsawGroup = "chainsaw.kyverno.io/"

// laterKeys are those that Chainsaw 0.2.15 has beyond the types that are compiled in.
var laterKeys = map[reflect.Type]map[string]reflect.Type{
	reflect.TypeFor[v1alpha1.Patch]():             {"subresource": reflect.TypeFor[string]()},
	reflect.TypeFor[v1alpha1.Script]():            {"shell": reflect.TypeFor[string](), "shellArgs": reflect.TypeFor[[]string]()},
	reflect.TypeFor[v1alpha1.WaitFor]():           {"creation": reflect.TypeFor[struct{}]()},
	reflect.TypeFor[v1alpha1.Scenario]():          {"name": reflect.TypeFor[string]()},
	reflect.TypeFor[v1alpha1.TestSpec]():          {"fastNamespaceDeletion": reflect.TypeFor[bool]()},
	reflect.TypeFor[v1alpha1.ConfigurationSpec](): {"fastNamespaceDeletion": reflect.TypeFor[bool]()},
	reflect.TypeFor[v1alpha2.NamespaceOptions]():  {"fastDelete": reflect.TypeFor[bool]()},
}

// settings are what a configuration, a test and a step hand down to operations,
// under the keys that all three have in v1alpha1.
type settings struct{ *yamlfile.Node }

// under gives the settings of a test or a step within s.
func (s settings) under(spec *yamlfile.Node) settings {
	merged := s.Node
	for _, f := range spec.Fields {
		switch own := f.Value; {
		case own.IsNull():
		case f.Key.Text == "catch":
			merged = merged.With("catch", listAt(own.Position, slices.Concat(itemsOf(s.Get("catch")), own.Items)...))
		case f.Key.Text == "timeouts" && s.Get("timeouts") != nil:
			merged = merged.With("timeouts", settings{s.Get("timeouts")}.under(own).Node)
		default:
			merged = merged.With(f.Key.Text, own)
		}
	}
	return settings{merged}
}

// renamed gives, for the keys of a v1alpha2 Configuration that bear on a test, those of v1alpha1.
var renamed = map[string]string{
	"cleanup.skipDelete": "skipDelete", "cleanup.delayBeforeCleanup": "delayBeforeCleanup",
	"deletion.propagation": "deletionPropagationPolicy", "error.catch": "catch",
	"discovery.testFile": "testFile", "discovery.includeTestRegex": "includeTestRegex", "discovery.excludeTestRegex": "excludeTestRegex",
	"execution.forceTerminationGracePeriod": "forceTerminationGracePeriod",
	"namespace.name":                        "namespace", "namespace.template": "namespaceTemplate", "namespace.compiler": "namespaceTemplateCompiler",
	"templating.enabled": "template", "templating.compiler": "compiler",
}

// readSettings reads a Configuration.
func readSettings(config *yamlfile.Node) (settings, error) {
	none := settings{&yamlfile.Node{Kind: yamlfile.Map}}
	spec := config.Get("spec")
	var err error
	switch version := config.GetText("apiVersion"); version {
	case chainsawGroup + "v1alpha1":
		err = decode(config, new(v1alpha1.Configuration))
	case chainsawGroup + "v1alpha2":
		err = decode(config, new(v1alpha2.Configuration))
		flat := withDefault(withDefault(none.Node, "timeouts", spec.Get("timeouts")), "clusters", spec.Get("clusters"))
		for path, key := range renamed {
			section, name, _ := strings.Cut(path, ".")
			flat = withDefault(flat, key, spec.Get(section).Get(name))
		}
		spec = flat
	default:
		err = config.Position.Errorf("apiVersion: want %sv1alpha1 or v1alpha2, got %q", chainsawGroup, version)
	}
	if err != nil || spec.IsNull() {
		return none, err
	}
	return none.under(spec), errors.Join(refuseClusters(spec), checkChoices(spec))
}

// excluder returns the setting that leaves a test out, if one does.
func (s settings) excluder(name string) (*yamlfile.Node, error) {
	// Chainsaw hands both to Go's testing package, which matches the levels of "chainsaw/NAME" one by one.
	levels := []string{"chainsaw", name}
	for _, key := range []string{"includeTestRegex", "excludeTestRegex"} {
		if s.GetText(key) == "" {
			continue
		}
		patterns, matches := strings.SplitN(s.GetText(key), "/", len(levels)), true
		for i, pattern := range patterns {
			matched, err := regexp.MatchString(pattern, levels[i])
			if err != nil {
				return nil, s.Get(key).Position.Errorf("%s: %w", key, err)
			}
			matches = matches && matched
		}
		if matches == (key == "excludeTestRegex") {
			return s.Get(key), nil
		}
	}
	return nil, nil
}

// inherit writes into an operation what it takes from the settings.
func (s settings) inherit(operation *yamlfile.Node) *yamlfile.Node {
	action, err := actionOf(operation)
	if err != nil {
		// It is reported when the operation is read.
		return operation
	}
	body := withDefault(operation.Get(action.name), "timeout", s.Get("timeouts").Get(action.timeout))
	if action.inline != "" {
		body = withDefault(body, "template", s.Get("template"))
	}
	if action.like == LikeDelete {
		body = withDefault(body, "deletionPropagationPolicy", s.Get("deletionPropagationPolicy"))
	}
	if action.like == LikeApply {
		operation = withDefault(operation, "forceTerminationGracePeriod", s.Get("forceTerminationGracePeriod"))
	}
	return withDefault(operation.With(action.name, body), "compiler", s.Get("compiler"))
}

func (s settings) inheritAll(list *yamlfile.Node) *yamlfile.Node {
	all := listAt(s.Position)
	for _, operation := range itemsOf(list) {
		all.Items = append(all.Items, s.inherit(operation))
	}
	return all
}
