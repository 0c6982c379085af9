package yamlfile

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Format writes n as YAML that Parse reads back to the same values, spelled
// alike where the spelling can matter.
func Format(n *Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(toLibrary(n)); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	if err := encoder.Close(); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	return out.Bytes(), nil
}

func toLibrary(n *Node) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	switch n.Kind {
	case Null:
		y.Value = "null"
	case String:
		y.Tag = "!!str"
		_, oldBool := OldBool(n.Text)
		// The library's block scalars do not always keep leading white space.
		indented := strings.Contains(n.Text, "\n") && strings.TrimLeft(n.Text, " \t\n") != n.Text
		if oldBool && !n.Plain || n.Text == "<<" || indented || strings.ContainsAny(n.Text, invisible+"\u0085\u2028\u2029") {
			y.Style = yaml.DoubleQuotedStyle
		}
	case List:
		y.Kind, y.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range n.Items {
			y.Content = append(y.Content, toLibrary(item))
			if !item.IsScalar() || len(item.Text) > 30 || strings.ContainsAny(item.Text, " :?\n") {
				y.Style = 0
			}
		}
	case Map:
		y.Kind = yaml.MappingNode
		for _, f := range n.Fields {
			y.Content = append(y.Content, toLibrary(Text(f.Key.Text, f.Key.Position)), toLibrary(f.Value))
		}
	}
	return y
}
