package scaffold

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// code is what the syntax of a main package, and of the project's packages that it imports, gives away.
type code struct {
	// main is the package's directory.
	main string
	// flags holds each flag's default as it is written.
	flags map[string]string
	// texts are the string literals, and calls the names of what is called.
	texts, calls map[string]bool
	// fields holds the last value written for each key of a struct literal.
	fields map[string]string
	// reconciled holds the kinds that a controller is `For`, and whether it writes a status.
	reconciled map[string]bool
}

type goPackage struct {
	isMain  bool
	imports []string
	files   []*ast.File
}

// readCode returns the main packages, the likeliest to be an operator first.
func readCode(root string, paths []string) []code {
	packages := map[string]*goPackage{}
	for _, name := range paths {
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		p := cmp.Or(packages[path.Dir(name)], &goPackage{})
		packages[path.Dir(name)] = p
		p.isMain, p.files = p.isMain || syntax.Name.Name == "main", append(p.files, syntax)
		for _, spec := range syntax.Imports {
			p.imports = append(p.imports, strings.Trim(spec.Path.Value, "\"`"))
		}
	}
	var mains []code
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		if packages[dir].isMain {
			mains = append(mains, inspect(dir, packages))
		}
	}
	slices.SortStableFunc(mains, func(a, b code) int { return b.likelihood() - a.likelihood() })
	return mains
}

func (c code) controls() bool {
	return c.calls["NewManager"] || c.calls["AddEventHandler"] || c.calls["NewInformer"] || c.calls["NewInformerWithOptions"]
}

// likelihood tells an operator from the project's other programs.
func (c code) likelihood() int {
	score := 10*len(c.reconciled) - 1000*(rank(c.main+"/")/auxiliary)
	if c.controls() {
		score += 100
	}
	if name := path.Base(c.main); name == "." || name == "cmd" || strings.Contains(name, "manager") || strings.Contains(name, "operator") || strings.Contains(name, "controller") {
		score += 5
	}
	return score
}

func inspect(main string, packages map[string]*goPackage) code {
	c := code{main: main, flags: map[string]string{}, texts: map[string]bool{}, calls: map[string]bool{}, fields: map[string]string{}, reconciled: map[string]bool{}}
	dirs := []string{main}
	for i := 0; i < len(dirs); i++ {
		c.addPackage(packages[dirs[i]])
		for _, imported := range packages[dirs[i]].imports {
			if dir := localDir(imported, packages); dir != "" && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return c
}

// localDir finds an import among the project's directories by its longest ending,
// which also serves a project of several modules, or one inside a larger module.
func localDir(imported string, packages map[string]*goPackage) string {
	if strings.HasPrefix(imported, "k8s.io/") || strings.HasPrefix(imported, "sigs.k8s.io/controller-runtime") {
		return ""
	}
	for rest, more := imported, true; more; _, rest, more = strings.Cut(rest, "/") {
		if p := packages[rest]; p != nil && !p.isMain && rest != imported {
			return rest
		}
	}
	return ""
}

var flagDefinition = regexp.MustCompile(`^(String|Bool|Int|Int32|Int64|Uint|Uint16)(Var)?(P)?$`)

func (c code) addPackage(p *goPackage) {
	kinds, anyWritesStatus := map[string]bool{}, false
	for _, syntax := range p.files {
		var own []string
		writesStatus := false
		for node := range ast.Preorder(syntax) {
			switch node := node.(type) {
			case *ast.BasicLit:
				c.texts[stringValue(node)] = true
			case *ast.KeyValueExpr:
				if key, ok := node.Key.(*ast.Ident); ok {
					c.fields[key.Name] = types.ExprString(node.Value)
				}
			case *ast.CallExpr:
				name := c.addCall(node)
				writesStatus = writesStatus || name == "Status" && len(node.Args) == 0
				if name == "For" && len(node.Args) > 0 {
					own = append(own, literalType(node.Args[0]))
				}
			}
		}
		for _, kind := range own {
			kinds[kind] = kinds[kind] || writesStatus
		}
		anyWritesStatus = anyWritesStatus || writesStatus
	}
	delete(kinds, "")
	for kind, writesStatus := range kinds {
		c.reconciled[kind] = c.reconciled[kind] || writesStatus || anyWritesStatus && len(kinds) == 1
	}
}

// addCall notes a call, and the flag that it defines if any. It returns the name that is called.
func (c code) addCall(call *ast.CallExpr) string {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return ""
	}
	name := selector.Sel.Name
	c.calls[name] = true
	if parts := flagDefinition.FindStringSubmatch(name); parts != nil {
		// The arguments are [variable,] name, [shorthand,] default, usage.
		first, shorthand := min(len(parts[2]), 1), len(parts[3])
		if len(call.Args) == first+shorthand+3 {
			c.flags[stringValue(call.Args[first])] = types.ExprString(call.Args[first+shorthand+1])
		}
	}
	return name
}

func stringValue(expression ast.Expr) string {
	literal, ok := expression.(*ast.BasicLit)
	if !ok {
		return ""
	}
	// A number does not unquote, and gives no text.
	text, _ := strconv.Unquote(literal.Value)
	return text
}

// literalType gives the Widget of &v1.Widget{}.
func literalType(expression ast.Expr) string {
	if address, ok := expression.(*ast.UnaryExpr); ok {
		if literal, ok := address.X.(*ast.CompositeLit); ok {
			name := types.ExprString(literal.Type)
			return name[strings.LastIndexByte(name, '.')+1:]
		}
	}
	return ""
}

// flag returns the first of the names that the program takes, or "".
func (c code) flag(names ...string) string {
	for _, name := range names {
		if _, defined := c.flags[name]; defined {
			return name
		}
	}
	return ""
}

func (c code) servesWebhooks() bool {
	return c.calls["NewWebhookManagedBy"] || c.calls["GetWebhookServer"]
}

// needsPod reports code that cannot start without the service account's files.
func (c code) needsPod() bool {
	readsKubeconfig := c.calls["GetConfigOrDie"] || c.calls["GetConfig"] || c.calls["BuildConfigFromFlags"] || c.calls["ClientConfig"]
	return c.calls["InClusterConfig"] && !readsKubeconfig || c.fields["LeaderElection"] == "true" && c.fields["LeaderElectionNamespace"] == ""
}
