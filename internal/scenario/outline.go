package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// outline is what a scenario has declared up to the place being read, so that a
// name which would not exist during the run is found at load.
type outline struct {
	// open is true for a fragment, which may use what is declared elsewhere.
	open bool
	// names are those that ${{ }} can use here; bound adds those that only CEL can.
	names, bound set
	// controllers holds each one's replicas; zero if that is not yet known.
	controllers map[string]int
	// file is the whole scenario, versions the names of its others, and upgraded says that a step so far is an upgrade.
	file     *yamlfile.Node
	versions set
	upgraded bool
	marks    set
	faults   set
	steps    map[string]source.Position
	// mentioned holds the vars that expressions use.
	mentioned set
	// kinds holds the words for custom kinds; nil unless kinds are checked.
	kinds set
	// manifests are the documents that are applied, as they were written.
	manifests []*yamlfile.Node
	// leavesNamespace is set once a reference has named another namespace.
	leavesNamespace bool
	assumptions     assumptions
	inputs          []Input
	// ranCommands is set once a step may have written files.
	ranCommands bool
	// commands are those of Chainsaw and KUTTL operations.
	commands []suiteCommand
}

type set map[string]bool

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

func newOutline(open bool) *outline {
	return &outline{
		open: open, names: set{"vars": true}, bound: set{}, marks: set{}, faults: set{}, mentioned: set{}, versions: set{},
		controllers: map[string]int{}, steps: map[string]source.Position{},
		assumptions: assumptions{defined: set{}, words: set{}, referred: set{}},
	}
}

// closed reports whether names can be checked: at load, in a whole scenario,
// until there are too many errors to list.
func (r *reader) closed() bool {
	return r.outline != nil && !r.outline.open && !r.exhausted()
}

var (
	builtinNames = []string{"vars", "ns", "certDir", "port", "self", "value", "rows", "object", "objects"}
	celWords     = strings.Fields(`true false null in as break const continue else for function if import let loop package
		namespace return var void while bool bytes double int list map null_type optional_type string type uint`)

	// homes says where the built-in names that are not everywhere can be used.
	homes = map[string]string{
		"ns":      "the namespace is not known until the run begins, so only vars can be used here",
		"certDir": "it is in scope under controllers only",
		"self":    "it is in scope in the `cel` of expect and absent only",
		"value":   "it is in scope in the `cel` of metric only",
		"rows":    "it is in scope in the `cel` of sql only",
	}

	celString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//.*`)
	varUse    = regexp.MustCompile(`(has\(\s*)?(?:^|[^\w.]|\b)vars\.(\??)(\w+)`)
	portCall  = regexp.MustCompile(`(^|[^\w.])port\s*\(`)
)

// checkNames reports what program uses that is neither in scope nor in extra.
func (r *reader) checkNames(n *yamlfile.Node, program *expr.Program, extra func(string) bool) bool {
	if !r.closed() {
		return true
	}
	mistakes := len(r.errs)
	for _, name := range program.Names() {
		switch {
		case r.outline.names[name] || extra(name):
		case homes[name] != "":
			r.failf(n, "unknown name %q: %s", name, homes[name])
		case r.outline.bound[name]:
			r.failf(n, "${{ }} cannot use %q here: it is expanded before any step has bound that name", name)
		case slices.Contains(r.varNames(), name):
			r.failf(n, "unknown name %q; did you mean vars.%[1]s?", name)
		default:
			candidates := slices.Concat(r.outline.names.sorted(), slices.DeleteFunc(slices.Clone(builtinNames), func(name string) bool { return !extra(name) }))
			r.failf(n, "unknown name %q, which no earlier step binds with `as`%s", name, suggest(name, candidates))
		}
	}
	code := celString.ReplaceAllString(program.String(), `""`)
	if r.scope.Port == nil && portCall.MatchString(code) {
		r.failf(n, "port() is in scope under controllers only")
	}
	if slices.Contains(program.Names(), "vars") {
		r.checkVars(n, code)
	}
	for _, text := range program.Refs() {
		if ref, err := ParseRef(text); err != nil {
			r.failf(n, "%w", err)
		} else {
			r.checkKind(n, ref.Kind)
		}
	}
	return len(r.errs) == mistakes
}

func (r *reader) checkVars(n *yamlfile.Node, code string) {
	vars, _ := r.scope.Names["vars"].(map[string]any)
	tested := set{}
	for _, use := range varUse.FindAllStringSubmatchIndex(code, -1) {
		name := code[use[6]:use[7]]
		isField := strings.HasSuffix(code[:use[4]], ".vars.")
		isMacro := strings.HasPrefix(code[use[7]:], "(")
		if isField || isMacro {
			continue
		}
		r.outline.mentioned[name] = true
		if use[2] >= 0 || use[5] > use[4] {
			tested[name] = true
		}
		if _, declared := vars[name]; !declared && !tested[name] && !strings.Contains(code, "in vars") {
			r.failf(n, "vars.%s is not declared in vars or matrix%s", name, suggest(name, r.varNames()))
		}
	}
}

func (r *reader) varNames() []string {
	vars, _ := r.scope.Names["vars"].(map[string]any)
	return slices.Sorted(maps.Keys(vars))
}

func (r *reader) checkMark(n *yamlfile.Node, name string) {
	if r.closed() && !r.outline.marks[name] && !r.outline.marks[unknownName] {
		r.failf(n, "no earlier step is `mark: %s`%s", name, suggest(name, r.outline.marks.sorted()))
	}
}

// unknownName stands, among the marks, for one whose name only the run knows.
const unknownName = "${{"

// checkController checks a reference to a controller; with no name, that there is just one.
func (r *reader) checkController(n *yamlfile.Node, name, replica string) {
	if !r.closed() {
		return
	}
	names := slices.Sorted(maps.Keys(r.outline.controllers))
	replicas, declared := r.outline.controllers[name]
	index, err := strconv.Atoi(replica)
	switch {
	case len(names) == 0:
		r.failf(n, "the scenario has no controllers; declare one under `controllers`, or name a process as pod/NAME")
	case name == "" && len(names) > 1:
		r.failf(n, "name the controller: there are %s", phrase.List(names, "and"))
	case name != "" && !declared:
		r.failf(n, "no controller is named %q%s", name, suggest(name, names))
	case err == nil && replicas > 0 && index >= replicas:
		r.failf(n, "controller %s has no replica %d: `replicas` is %d, and they count from 0", name, index, replicas)
	}
}

// declare notes what a step leaves for those after it.
func (r *reader) declare(n *yamlfile.Node, step Step) {
	o := r.outline
	if o == nil {
		return
	}
	for _, name := range []string{n.GetText("as"), n.GetText("asList")} {
		if name != "" && !slices.Contains(builtinNames, name) {
			o.names[name], o.bound[name] = true, true
		}
	}
	o.upgraded = o.upgraded || upgrades([]Step{step})
	o.ranCommands = o.ranCommands || step.Verb == "run" || len(o.commands) > 0
	if mark, ok := step.Action.preview.(*Mark); ok && expr.HasTemplate(mark.Name) {
		o.marks[unknownName] = true
	} else if ok {
		o.marks[mark.Name] = true
	}
	if step.Name == "" {
		return
	}
	at := n.Get("name").Position
	if first, taken := o.steps[step.Name]; taken {
		r.report(at.Errorf("name: %q is already the name of the step at %s", step.Name, first))
	} else if step.Name == "all" {
		r.report(at.Errorf("name: a step cannot be named \"all\", which `heal` takes for every fault"))
	}
	o.steps[step.Name] = n.Position
	// A step whose verb is mistyped may have been a fault.
	if TraitsOf(step.Verb).IsFault() || step.Verb == "" {
		o.faults[step.Name] = true
	}
}

func (r *reader) checkHeal(n *yamlfile.Node, name string) {
	if !r.closed() || name == "all" || r.outline.faults[name] {
		return
	}
	if at, exists := r.outline.steps[name]; exists {
		r.failf(n, "the step named %q, at %s, is not a fault", name, at)
		return
	}
	r.failf(n, "no earlier fault step has `name: %s`%s", name, suggest(name, append(r.outline.faults.sorted(), "all")))
}
