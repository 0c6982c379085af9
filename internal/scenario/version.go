package scenario

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Current is the version that a scenario's top level describes.
const Current = "current"

// Version is another release of a scenario's controllers. At gives what it consists of.
type Version struct {
	Name string

	install, crds, webhooks []Path
	installed               []manifest.Object
	controllers             []NamedController
	apiVersions             []string
	written                 *yamlfile.Node
}

// installKeys are the lists of the top level that a version replaces.
var installKeys = []string{"install", "crds", "webhooks"}

// At returns s with the controllers and the manifests of one of its versions. For Current, or no name, that is s itself.
func (s *Scenario) At(version string) *Scenario {
	at := slices.IndexFunc(s.Versions, func(v Version) bool { return v.Name == version })
	if at < 0 {
		return s
	}
	v, other := s.Versions[at], *s
	other.Install, other.installed, other.CRDs, other.Webhooks, other.Controllers = v.install, v.installed, v.crds, v.webhooks, v.controllers
	other.Versions = nil
	return &other
}

// AsUpgrade returns s with the hooks that its charts have for an upgrade, in place of those for an installation.
func (s *Scenario) AsUpgrade() (*Scenario, error) {
	upgrade := *s
	upgrade.installed = slices.DeleteFunc(s.Installed(), manifest.Object.HasHooks)
	for _, path := range s.Install {
		objects, err := path.Objects()
		if path.Chart != nil {
			objects, err = path.Chart.RenderAll()
		}
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if object.IsHook("pre-upgrade") || object.IsHook("post-upgrade") {
				upgrade.installed = append(upgrade.installed, object)
			}
		}
	}
	return &upgrade, nil
}

// FirstVersion names the one at which a run begins.
func (s *Scenario) FirstVersion() string { return cmp.Or(s.StartAt, Current) }

// VersionsInUse names those that a run may come to, beginning with the first.
func (s *Scenario) VersionsInUse() []string {
	names := []string{s.FirstVersion()}
	// A Go test brings its steps later.
	if s.StartAt == "" && !upgrades(s.Steps) {
		return names
	}
	for _, v := range append(slices.Clone(s.Versions), Version{Name: Current}) {
		if v.Name != names[0] {
			names = append(names, v.Name)
		}
	}
	return names
}

func upgrades(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		switch action := step.Action.Preview().(type) {
		case *Chaos:
			return upgrades(action.Faults)
		case *Upgrade:
			return true
		}
		return false
	})
}

// controllersInUse are those of every version that a run may come to.
func (s *Scenario) controllersInUse() (all []NamedController) {
	for _, version := range s.VersionsInUse() {
		all = append(all, s.At(version).Controllers...)
	}
	return all
}

var versionName = textThat("version", func(r *reader, n *yamlfile.Node, name string) {
	switch {
	case r.outline == nil:
	case r.closed() && len(r.outline.versions) == 0:
		r.failf(n, "the scenario has no other version than %s; declare one under `versions`", Current)
	case r.closed() && name != Current && !r.outline.versions[name]:
		r.failf(n, "no version is named %q%s", name, suggest(name, append(r.outline.versions.sorted(), Current)))
	}
})

// versionKeys describe a version. Its parts are read as those of a scenario, once they have been laid over the top level.
func versionKeys(from *checkout) []key {
	manifests := listOf(pathsOrCharts, manifestPath())
	keys := from.keys()
	for _, name := range installKeys {
		k := elsewhere(name, manifests.noun, manifests.schema, "Takes the place of the scenario's `"+name+"`.")
		k.paths = true
		keys = append(keys, k)
	}
	return append(keys, elsewhere("controllers", controllers.noun, controllers.schema, "What differs in the scenario's controllers, as in a file that extends it. One that is `null` is left out."))
}

// versions are read into s, whose other parts have been.
func (s *Scenario) versions() form[[]Version] {
	return form[[]Version]{
		noun: "map of [versions](#versions)", verbatim: true,
		schema: &schema{Type: []string{"object"}, AdditionalProperties: either(emptyAllowed(versionKeys(new(checkout))), nullSchema)},
		read: func(r *reader, n *yamlfile.Node) (all []Version) {
			if n.Kind != yamlfile.Map {
				r.want(n, "a map from each version's name to how it differs, such as `previous: {git: v1.0.0}`")
				r.outline.open = true
				return nil
			}
			for _, f := range n.Fields {
				switch name := f.Key.Text; {
				case name == Current:
					r.failf(f.Key, "%q is the version that the top level describes; choose another name", name)
				case !controllerName.MatchString(name):
					r.want(f.Key, "a name of letters, digits, '-', '_' and '.'")
				default:
					r.outline.versions[name] = true
					all = append(all, s.readVersion(r, name, f.Value))
				}
			}
			return all
		},
	}
}

func (s *Scenario) readVersion(r *reader, name string, n *yamlfile.Node) Version {
	var from checkout
	keys := versionKeys(&from)
	if n.Kind == yamlfile.Map && len(withoutNulls(n, keys).Fields) == 0 || n.IsNull() {
		r.failf(n, "version %s does not differ from %s; give it git, controllers, install or crds", name, Current)
		return Version{Name: name}
	}
	if n.Kind == yamlfile.Map {
		n = withoutNulls(n, keys)
	}
	if !r.fill(n, "a version", keys) || !from.open(r, n) {
		return Version{Name: name}
	}
	file := r.outline.file
	for _, key := range installKeys {
		if own := n.Get(key); own != nil {
			file = file.With(key, own)
		}
	}
	if own := n.Get("controllers"); own != nil {
		for _, f := range own.Fields {
			if _, declared := r.outline.controllers[f.Key.Text]; !declared {
				r.checkController(f.Key, f.Key.Text, "")
				return Version{Name: name}
			}
		}
		file = file.With("controllers", merge(file.Get("controllers"), own, "controllers"))
	}

	v := *s
	v.Install, v.installed, v.CRDs, v.Webhooks, v.Controllers = nil, nil, nil, nil, nil
	parts := slices.DeleteFunc(v.keys(), func(k key) bool { return k.name != "controllers" && !slices.Contains(installKeys, k.name) })
	// As at the top level, manifests are read before there is a namespace.
	delete(r.outline.names, "ns")
	parts[len(parts)-1] = parts[len(parts)-1].entering(func(r *reader) { r.outline.names["ns"] = true })
	outer, declared := *r, r.outline.controllers
	r.checkout, r.outline.controllers = from.ifAny(), map[string]int{}
	r.charts.apiVersions = r.apiVersionsIn(file)
	own := &yamlfile.Node{Position: n.Position, Kind: yamlfile.Map, Fields: slices.DeleteFunc(slices.Clone(file.Fields), func(f yamlfile.Field) bool {
		return f.Value.IsNull() || !slices.Contains(keyNames(parts), f.Key.Text)
	})}
	r.fill(own, "a version", parts)
	read := Version{
		Name: name, install: v.Install, installed: v.installed, crds: v.CRDs, webhooks: v.Webhooks, controllers: v.Controllers,
		apiVersions: r.charts.apiVersions, written: n,
	}
	r.checkout, r.charts, r.outline.controllers = outer.checkout, outer.charts, declared
	return read
}

// checkVersions follows checkInstall.
func (s *Scenario) checkVersions(r *reader) {
	for _, v := range s.Versions {
		r.charts.apiVersions = v.apiVersions
		s.At(v.Name).checkInstall(r)
	}
}

// versions writes those of s, whose own controllers have been written as current.
func (e *encoder) versions(s *Scenario, current *yamlfile.Node) *yamlfile.Node {
	all := &yamlfile.Node{Kind: yamlfile.Map}
	for _, v := range s.Versions {
		n := v.written
		if git := n.Get("git"); git != nil && n.Get("repository") == nil {
			n = n.With("repository", yamlfile.Text(".", git.Position))
		}
		all = all.With(v.Name, e.record(n, versionKeys(new(checkout))).With("controllers", withRemovals(current, e.controllers(v.controllers))))
	}
	return all
}

// withRemovals gives the map that, merged into base, leaves wanted.
func withRemovals(base, wanted *yamlfile.Node) *yamlfile.Node {
	if base.Kind != yamlfile.Map || wanted.Kind != yamlfile.Map {
		return wanted
	}
	for _, f := range base.Fields {
		value := &yamlfile.Node{Kind: yamlfile.Null}
		if own := wanted.Get(f.Key.Text); own != nil {
			value = withRemovals(f.Value, own)
		}
		wanted = wanted.With(f.Key.Text, value)
	}
	return wanted
}
