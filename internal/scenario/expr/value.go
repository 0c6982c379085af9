package expr

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The limits of what an expression gives. Its cost does not bound that, since a
// list can hold one value many times.
const (
	MaxElements = 1_000_000
	MaxText     = 32 << 20
)

// conversion counts what one value has taken so far.
type conversion struct{ elements, bytes int }

// toJSON gives the value in the types that an unstructured object holds.
func toJSON(value ref.Val) (any, error) { return new(conversion).value(value) }

func (c *conversion) value(value ref.Val) (any, error) {
	if text, ok := value.(types.String); ok {
		c.bytes += len(text)
	}
	if c.elements++; c.elements > MaxElements || c.bytes > MaxText {
		return nil, fmt.Errorf("the value is larger than the limit of %d elements or %d MiB", MaxElements, MaxText>>20)
	}
	switch v := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Double, types.String:
		return v.Value(), nil
	case types.Uint:
		return c.value(v.ConvertToType(types.IntType))
	case types.Bytes:
		return string(v), nil
	case types.Duration:
		return v.String(), nil
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return c.value(v.GetValue())
	case traits.Mapper:
		return c.fields(v)
	case traits.Lister:
		list := []any{}
		for items := v.Iterator(); items.HasNext() == types.True; {
			item, err := c.value(items.Next())
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	if quantity, ok := value.Value().(*resource.Quantity); ok {
		return quantity.String(), nil
	}
	return nil, fmt.Errorf("a %s cannot be written in a manifest", value.Type().TypeName())
}

func (c *conversion) fields(source traits.Mapper) (any, error) {
	fields := map[string]any{}
	for keys := source.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		value, err := c.value(source.Get(key))
		if err != nil {
			return nil, err
		}
		fields[fmt.Sprint(key.Value())] = value
	}
	return fields, nil
}

// Text gives a JSON value as it appears inside a longer string.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}
