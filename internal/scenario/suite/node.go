package suite

import (
	"strconv"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

func mapAt(at source.Position) *yamlfile.Node {
	return &yamlfile.Node{Position: at, Kind: yamlfile.Map}
}

func listAt(at source.Position, items ...*yamlfile.Node) *yamlfile.Node {
	return &yamlfile.Node{Position: at, Kind: yamlfile.List, Items: items}
}

func numberAt(at source.Position, number int) *yamlfile.Node {
	return &yamlfile.Node{Position: at, Kind: yamlfile.Number, Text: strconv.Itoa(number), Scalar: int64(number)}
}

func durationAt(at source.Position, d time.Duration) *yamlfile.Node {
	return yamlfile.Text(d.String(), at)
}

func itemsOf(n *yamlfile.Node) []*yamlfile.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// withDefault gives the map n a key that it lacks, unless there is no value, or an empty list, to give it.
func withDefault(n *yamlfile.Node, key string, fallback *yamlfile.Node) *yamlfile.Node {
	if !n.Get(key).IsNull() || fallback.IsNull() || fallback.Kind == yamlfile.List && len(fallback.Items) == 0 {
		return n
	}
	return n.With(key, fallback)
}
