package expr

import (
	"encoding/json"
	"fmt"
	"strings"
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

var errTooLarge = fmt.Errorf("the value is larger than the limit of %d elements or %d MiB", MaxElements, MaxText>>20)

// maxDepth is far past what a file can hold, and keeps a walk's stack small.
const maxDepth = 1000

// conversion gives a value in the types that an unstructured object holds, and
// counts what that has taken so far.
type conversion struct {
	meter           *meter
	elements, bytes int
}

func (c *conversion) value(value ref.Val, depth int) (any, error) {
	c.elements, c.bytes = c.elements+1, c.bytes+int(length(value))
	switch {
	case c.elements > MaxElements || c.bytes > MaxText:
		return nil, errTooLarge
	case depth > maxDepth:
		return nil, fmt.Errorf("the value is nested deeper than the limit of %d levels", maxDepth)
	case !c.meter.afford(2):
		return nil, ErrTooCostly
	}
	switch v := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Double, types.String:
		return v.Value(), nil
	case types.Uint:
		return c.value(v.ConvertToType(types.IntType), depth)
	case types.Bytes:
		if !c.meter.afford(length(v) * perByteMade) {
			return nil, ErrTooCostly
		}
		return string(v), nil
	case types.Duration:
		return v.String(), nil
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return c.value(v.GetValue(), depth+1)
	case traits.Mapper:
		return c.fields(v, depth)
	case traits.Lister:
		list := []any{}
		for items := v.Iterator(); items.HasNext() == types.True; {
			item, err := c.value(items.Next(), depth+1)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	if quantity, ok := value.Value().(*resource.Quantity); ok {
		if !c.meter.afford(10 * perQuantity) {
			return nil, ErrTooCostly
		}
		return quantity.String(), nil
	}
	return nil, fmt.Errorf("a %s cannot be written in a manifest", value.Type().TypeName())
}

func (c *conversion) fields(source traits.Mapper, depth int) (any, error) {
	if !c.meter.afford(perList) {
		return nil, ErrTooCostly
	}
	fields := map[string]any{}
	for key, field := range entries(source) {
		if !types.IsPrimitiveType(key) {
			// It is printed, so it counts as a value does.
			if _, err := c.value(key, depth+1); err != nil {
				return nil, err
			}
		}
		c.bytes += int(length(key))
		if !c.meter.afford(length(key) * perByteMade) {
			return nil, ErrTooCostly
		}
		value, err := c.value(field, depth+1)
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
	return JSON(value)
}

// JSON gives a JSON value on one line, with <, > and & as they are.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(text.String(), "\n")
}
