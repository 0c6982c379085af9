package manifest

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/internal/source"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// building serialises builds: kustomize keeps its OpenAPI schema in a global.
var building sync.Mutex

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomize builds the directory of a kustomization file. Lines of the result
// are in no file, so all of it has the position of that one.
func kustomize(file string) ([]*yamlfile.Node, error) {
	at := source.Position{File: file}
	texts, err := build(filepath.Dir(file))
	if err != nil {
		return nil, at.Errorf("kustomize: %w", err)
	}
	var documents []*yamlfile.Node
	for _, text := range texts {
		found, err := yamlfile.Parse([]byte(text), source.Position{})
		if err != nil {
			return nil, at.Errorf("in what kustomize built: %w", err)
		}
		for _, n := range found {
			place(n, at)
		}
		documents = append(documents, found...)
	}
	return documents, nil
}

func build(dir string) (texts []string, err error) {
	building.Lock()
	defer building.Unlock()
	// kustomize panics on some malformed resources and patches.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	// A relative path could be taken for the address of a repository.
	if dir, err = yamlfile.Abs(dir); err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(decodedFiles{filesys.MakeFsOnDisk()}, dir)
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		// Unlike the resource's own String, this keeps quotes and spelling.
		text, err := resource.RNode.String()
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// decodedFiles gives kustomize its kustomization files whatever their encoding.
// Other files it may embed in a ConfigMap, so their bytes stay as they are.
type decodedFiles struct{ filesys.FileSystem }

func (f decodedFiles) ReadFile(path string) ([]byte, error) {
	data, err := f.FileSystem.ReadFile(path)
	if err != nil || !isKustomization(path) {
		return data, err
	}
	return []byte(yamlfile.Decode(data)), nil
}

func place(n *yamlfile.Node, at source.Position) {
	n.Position = at
	for _, child := range n.Items {
		place(child, at)
	}
	for _, f := range n.Fields {
		place(f.Key, at)
		place(f.Value, at)
	}
}
