package sim_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "add new names to testdata/api.txt")

// Each line of testdata/api.txt is a promise to users, so -update only ever adds lines.
func TestTheExportedSurfaceIsAsPromised(t *testing.T) {
	const file = "testdata/api.txt"
	got := slices.Concat(surface(t, "."), surface(t, "simtest"), surface(t, "container"))
	slices.Sort(got)
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if *update {
		want = slices.Compact(slices.Sorted(slices.Values(slices.Concat(want, got))))
		if err := os.WriteFile(file, []byte(strings.Join(want, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("a line with - breaks users; add one with + to %s by -update:\n%s", file, diff)
	}
}

// surface has a line for each exported name, field and method of the package in dir.
func surface(t *testing.T, dir string) (lines []string) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		for _, declaration := range file.Decls {
			for _, line := range describe(declaration) {
				lines = append(lines, file.Name.Name+": "+line)
			}
		}
	}
	return lines
}

func describe(declaration ast.Decl) (lines []string) {
	if f, isFunc := declaration.(*ast.FuncDecl); isFunc {
		if f.Recv == nil {
			return []string{"func " + f.Name.Name + signature(f.Type)}
		}
		if receiver := types.ExprString(f.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return []string{fmt.Sprintf("func (%s) %s%s", receiver, f.Name, signature(f.Type))}
		}
		return nil
	}
	group := declaration.(*ast.GenDecl)
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			lines = append(lines, describeType(spec)...)
		case *ast.ValueSpec:
			for i, name := range spec.Names {
				line := fmt.Sprint(group.Tok, " ", name)
				if spec.Type != nil {
					line += " " + types.ExprString(spec.Type)
				}
				if i < len(spec.Values) {
					line += " = " + types.ExprString(spec.Values[i])
				}
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func describeType(spec *ast.TypeSpec) []string {
	name := "type " + spec.Name.Name
	if spec.Assign.IsValid() {
		name += " ="
	}
	// An interface is one line, since a new method breaks those who implement it.
	fields, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{name + " " + types.ExprString(spec.Type)}
	}
	lines := []string{name + " struct"}
	for _, field := range fields.Fields.List {
		if len(field.Names) == 0 {
			lines = append(lines, fmt.Sprintf("%s embeds %s", name, types.ExprString(field.Type)))
		}
		for _, each := range field.Names {
			lines = append(lines, fmt.Sprintf("%s has %s %s", name, each, types.ExprString(field.Type)))
		}
	}
	return lines
}

func signature(f *ast.FuncType) string { return strings.TrimPrefix(types.ExprString(f), "func") }
