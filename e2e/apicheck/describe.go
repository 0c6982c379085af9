package main

import (
	"bytes"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// description is the Go source of what a package's users can see.
type description struct {
	of   *types.Package
	body bytes.Buffer
	// imports has the path of each name.
	imports map[string]string
}

// describe declares an alias of an internal type as a type of the package's own,
// so that its fields and methods are compared and its home is not.
func describe(p *types.Package) []byte {
	d := &description{of: p, imports: map[string]string{}}
	for _, name := range p.Scope().Names() {
		if object := p.Scope().Lookup(name); object.Exported() {
			d.declare(object)
		}
	}
	source := fmt.Appendf(nil, "package %s\n\n", p.Name())
	for _, name := range slices.Sorted(maps.Keys(d.imports)) {
		source = fmt.Appendf(source, "import %s %q\n", name, d.imports[name])
	}
	return append(source, d.body.Bytes()...)
}

func (d *description) qualify(p *types.Package) string {
	if p == d.of {
		return ""
	}
	name := p.Name()
	for d.imports[name] != "" && d.imports[name] != p.Path() {
		name += "_"
	}
	d.imports[name] = p.Path()
	return name
}

func (d *description) text(t types.Type) string { return types.TypeString(t, d.qualify) }

func (d *description) line(format string, args ...any) { fmt.Fprintf(&d.body, format+"\n", args...) }

func (d *description) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		typeName := " " + d.text(object.Type())
		if strings.HasPrefix(typeName, " untyped ") {
			typeName = ""
		}
		d.line("const %s%s = %s", object.Name(), typeName, object.Val().ExactString())
	case *types.Var:
		d.line("var %s %s", object.Name(), d.text(object.Type()))
	case *types.Func:
		d.function(object.Name(), object.Signature())
	case *types.TypeName:
		actual := types.Unalias(object.Type())
		if named, ok := actual.(*types.Named); ok && (!object.IsAlias() || isInternal(named.Obj().Pkg())) {
			d.namedType(object.Name(), named)
		} else {
			d.line("type %s = %s", object.Name(), d.text(actual))
		}
	}
}

func (d *description) function(name string, signature *types.Signature) {
	d.line("func %s%s {}", name, strings.TrimPrefix(d.text(signature), "func"))
}

func (d *description) namedType(name string, named *types.Named) {
	var parameters []string
	for parameter := range named.TypeParams().TypeParams() {
		parameters = append(parameters, parameter.Obj().Name()+" "+d.text(parameter.Constraint()))
	}
	if structure, ok := named.Underlying().(*types.Struct); ok {
		d.line("type %s%s struct {", name, inBrackets(parameters))
		d.fields(structure)
		if !types.Comparable(named) {
			d.line("\t_ [0]func()")
		}
		d.line("}")
	} else {
		d.line("type %s%s %s", name, inBrackets(parameters), d.text(named.Underlying()))
	}
	d.methods(name, named)
}

// fields takes in those that an unexported embedded struct promotes.
func (d *description) fields(structure *types.Struct) {
	for field := range structure.Fields() {
		switch {
		case field.Exported() && field.Embedded():
			d.line("\t%s", d.text(field.Type()))
		case field.Exported():
			d.line("\t%s %s", field.Name(), d.text(field.Type()))
		case field.Embedded():
			if embedded, ok := pointee(field.Type()).Underlying().(*types.Struct); ok {
				d.fields(embedded)
			}
		}
	}
}

// methods leaves out those that an exported embedded field promotes, since the field is declared.
func (d *description) methods(name string, named *types.Named) {
	ofValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		method, path := selection.Obj().(*types.Func), selection.Index()
		if !method.Exported() || len(path) > 1 && named.Underlying().(*types.Struct).Field(path[0]).Exported() {
			continue
		}
		var parameters []string
		for parameter := range method.Signature().RecvTypeParams().TypeParams() {
			parameters = append(parameters, parameter.Obj().Name())
		}
		receiver := name + inBrackets(parameters)
		if ofValue.Lookup(nil, method.Name()) == nil {
			receiver = "*" + receiver
		}
		d.function("("+receiver+") "+method.Name(), method.Signature())
	}
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func inBrackets(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "[" + strings.Join(items, ", ") + "]"
}
