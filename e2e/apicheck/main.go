// Apicheck fails if the exported Go packages have changed in a way that breaks
// a program written for the release.
//
// The release's API is a committed record: Go declarations without bodies. So
// the check needs no git history, and compiles nothing of the release.
//
//	apicheck RECORD          compare the module in this directory with RECORD
//	apicheck -write RECORD   record the module in this directory
package main

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/exp/apidiff"
)

// promised are the packages whose API is kept, but for the internal ones among them.
var promised = []string{"./sim/...", "./controllers/..."}

func main() {
	write := flag.Bool("write", false, "write the record instead of comparing with it")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: apicheck [-write] RECORD")
		os.Exit(2)
	}
	do := check
	if *write {
		do = record
	}
	if err := do(".", flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func record(dir, file string) error {
	api, _, err := describeModule(dir)
	if err != nil {
		return err
	}
	api.Comment = []byte("The exported API of the release, written by e2e/apicheck. Only a new release changes it.\n")
	return os.WriteFile(file, txtar.Format(api), 0o644)
}

func check(dir, file string) error {
	released, err := txtar.ParseFile(file)
	if err != nil {
		return err
	}
	if len(released.Files) == 0 {
		return fmt.Errorf("%s records no package", file)
	}
	current, dependencies, err := describeModule(dir)
	if err != nil {
		return err
	}
	before, err := typeCheck(released, dependencies)
	if err != nil {
		return fmt.Errorf("the released API does not compile with today's dependencies: %w", err)
	}
	// Both sides go through the same description, so that neither shows where an internal type lives.
	after, err := typeCheck(current, dependencies)
	if err != nil {
		return fmt.Errorf("the API names a type that users cannot: %w", err)
	}
	var breaks []string
	for _, change := range apidiff.ModuleChanges(before, after).Changes {
		if !change.Compatible {
			breaks = append(breaks, change.Message)
		}
	}
	if len(breaks) > 0 {
		return fmt.Errorf("these changes break users of the release:\n  %s", strings.Join(breaks, "\n  "))
	}
	return nil
}

// typeCheck reads a description, in which each package follows those that it imports.
func typeCheck(api *txtar.Archive, dependencies types.Importer) (*apidiff.Module, error) {
	module, checker := &apidiff.Module{}, newChecker(dependencies)
	for _, file := range api.Files {
		checked, err := checker.check(file.Name, map[string][]byte{file.Name: file.Data})
		if err != nil {
			return nil, err
		}
		module.Packages = append(module.Packages, checked)
	}
	return module, nil
}
