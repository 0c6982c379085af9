package expr

import (
	"iter"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// A comparison ends at the first difference. To charge the most that it could take
// would refuse a search among a few hundred objects, so the functions that compare
// values are carried out here, and pay for each step.

// elements yields nothing for a value that is not a list.
func elements(value ref.Val) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		if list, ok := value.(traits.Lister); ok {
			for i := range list.Size().(types.Int) {
				if !yield(list.Get(i)) {
					return
				}
			}
		}
	}
}

func entries(fields traits.Mapper) iter.Seq2[ref.Val, ref.Val] {
	return func(yield func(key, value ref.Val) bool) {
		for keys := fields.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			if !yield(key, fields.Get(key)) {
				return
			}
		}
	}
}

// equal is types.Equal. As there, an error inside a list or a map is no difference.
func (m *meter) equal(a, b ref.Val, depth int) ref.Val {
	switch a := a.(type) {
	case types.String:
		other, ok := b.(types.String)
		m.pay(perComparison + work(min(len(a), len(other)))*perByteCompared/4)
		return types.Bool(ok && a == other)
	case types.Int, types.Uint, types.Double, types.Bool, types.Null:
		m.pay(perComparison)
	case *types.Optional:
		m.descend(depth, 1)
		if other, ok := b.(*types.Optional); ok && a.HasValue() && other.HasValue() {
			return m.equal(a.GetValue(), other.GetValue(), depth+1)
		}
	case traits.Lister:
		m.descend(depth, 2)
		other, ok := b.(traits.Lister)
		return types.Bool(ok && a.Size() == other.Size() && m.equalLists(a, other, depth))
	case traits.Mapper:
		m.descend(depth, 2)
		other, ok := b.(traits.Mapper)
		return types.Bool(ok && a.Size() == other.Size() && m.equalMaps(a, other, depth))
	case types.Bytes, types.Timestamp, types.Duration:
		m.pay(1 + length(a)*perByteCompared)
	default:
		m.pay(perQuantity)
	}
	return types.Equal(a, b)
}

func (m *meter) equalLists(a, b traits.Lister, depth int) bool {
	for i := range a.Size().(types.Int) {
		if m.pay(1); m.equal(a.Get(i), b.Get(i), depth+1) == types.False {
			return false
		}
	}
	return true
}

func (m *meter) equalMaps(a, b traits.Mapper, depth int) bool {
	// Objects from one template are alike in most else, and keys come in no fixed order.
	if mine, theirs := uidOf(a), uidOf(b); mine != "" && theirs != "" && m.equal(mine, theirs, depth) == types.False {
		return false
	}
	m.pay(count(a))
	for keys := a.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		m.pay(1.5 + length(key)*perByteCompared)
		mine, _ := a.Find(key)
		theirs, found := b.Find(key)
		if !found || m.equal(mine, theirs, depth+1) == types.False {
			return false
		}
	}
	return true
}

// uidOf gives "" for a map that is no Kubernetes object.
func uidOf(object traits.Mapper) types.String {
	value, _ := object.Find(types.String("metadata"))
	if metadata, isMap := value.(traits.Mapper); isMap {
		value, _ = metadata.Find(types.String("uid"))
		uid, _ := value.(types.String)
		return uid
	}
	return ""
}

func equals(e *evaluation, args []ref.Val) ref.Val { return e.equal(args[0], args[1], 0) }

func differs(e *evaluation, args []ref.Val) ref.Val {
	return types.Bool(e.equal(args[0], args[1], 0) != types.True)
}

func (m *meter) contains(list traits.Lister, wanted ref.Val) bool {
	for element := range elements(list) {
		if m.equal(wanted, element, 0) == types.True {
			return true
		}
	}
	return false
}

func isIn(e *evaluation, args []ref.Val) ref.Val {
	if list, ok := args[1].(traits.Lister); ok {
		return types.Bool(e.contains(list, args[0]))
	}
	e.pay(length(args[0]) * perByteCompared)
	return nil
}

func indexOf(last bool) price {
	return func(e *evaluation, args []ref.Val) ref.Val {
		list, ok := args[0].(traits.Lister)
		if !ok || len(args) > 2 {
			// In text, the library tries each position in turn.
			text, part := length(args[0]), length(args[1])
			e.pay((text+part)*perByteDecoded + max(0, text-part/4)*part*perByteCompared)
			return nil
		}
		size := list.Size().(types.Int)
		for i := range size {
			if last {
				i = size - 1 - i
			}
			if e.equal(list.Get(i), args[1], 0) == types.True {
				return i
			}
		}
		return types.IntNegOne
	}
}

// valueSet finds strings, which most sets are of, without a search.
type valueSet struct {
	texts  map[types.String]bool
	others []ref.Val
}

func (s *valueSet) add(m *meter, value ref.Val) {
	m.pay(perElement + length(value)*perByteCompared)
	if text, ok := value.(types.String); ok {
		s.texts[text] = true
	} else {
		s.others = append(s.others, value)
	}
}

func (s *valueSet) has(m *meter, value ref.Val) bool {
	m.pay(1 + length(value)*perByteCompared)
	if text, ok := value.(types.String); ok {
		return s.texts[text]
	}
	return slices.ContainsFunc(s.others, func(other ref.Val) bool { return m.equal(value, other, 0) == types.True })
}

func (m *meter) setOf(list ref.Val) *valueSet {
	m.pay(perList)
	s := &valueSet{texts: map[types.String]bool{}}
	for element := range elements(list) {
		s.add(m, element)
	}
	return s
}

func distinct(e *evaluation, args []ref.Val) ref.Val {
	if _, ok := args[0].(traits.Lister); !ok {
		return nil
	}
	seen := e.setOf(nil)
	var kept []ref.Val
	for element := range elements(args[0]) {
		if !seen.has(&e.meter, element) {
			e.pay(perElement)
			seen.add(&e.meter, element)
			kept = append(kept, element)
		}
	}
	return types.NewRefValList(types.DefaultTypeAdapter, kept)
}

func onSets(holds func(m *meter, a, b traits.Lister) bool) price {
	return func(e *evaluation, args []ref.Val) ref.Val {
		a, isList := args[0].(traits.Lister)
		if b, bothLists := args[1].(traits.Lister); isList && bothLists {
			return types.Bool(holds(&e.meter, a, b))
		}
		return nil
	}
}

// finds reports whether, for some element of wanted, being in list is as given.
func (m *meter) finds(list, wanted traits.Lister, present bool) bool {
	// A set is worth making only for many searches.
	const few = 16
	has := func(value ref.Val) bool { return m.contains(list, value) }
	if count(wanted) > few {
		set := m.setOf(list)
		has = func(value ref.Val) bool { return set.has(m, value) }
	}
	for element := range elements(wanted) {
		if has(element) == present {
			return true
		}
	}
	return false
}

func (m *meter) containsAll(list, part traits.Lister) bool { return !m.finds(list, part, false) }
func (m *meter) intersects(a, b traits.Lister) bool        { return m.finds(b, a, true) }
func (m *meter) equivalent(a, b traits.Lister) bool {
	return m.containsAll(a, b) && m.containsAll(b, a)
}
