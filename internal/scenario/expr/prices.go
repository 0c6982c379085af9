package expr

import (
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// A price pays for a call, whose arguments may be of any type, before it is made.
// It returns nil for the library to make it, or else the result: where the work is
// known only as it is done, the price does it, and pays as it goes.
type price func(e *evaluation, args []ref.Val) ref.Val

// What things cost.
const (
	perByteCompared work = 1.0 / 64
	perByteMade     work = 1.0 / 8
	// perByteDecoded is for text that is taken apart into characters.
	perByteDecoded work = 1.0 / 4
	perComparison  work = 1.0 / 4
	perElement     work = 4
	perEntry       work = 10
	perList        work = 12
	perMap         work = 50
	perPrinted     work = 12
	perQuantity    work = 50
	// perLookup is for a search outside the expression: in the cluster, or for a time zone.
	perLookup work = 500
	// To compile an expression takes perProgram, and perCharacter to parse it.
	perProgram   work = 5000
	perCharacter work = 50
)

// prices holds every function by its name. One that is missing cannot be called.
// The price is nil where the arguments' sizes do not matter.
var prices = func() map[string]price {
	all := map[string]price{}
	for _, row := range []struct {
		price price
		names string
	}{
		{nil, `_?_:_ _&&_ _||_ !_ @not_strictly_false __not_strictly_false__ -_ _-_ _*_ _/_ _%_ _[_] _[?_] _?._ dyn type ` + erase},
		{nil, `optional.of optional.ofNonZeroValue optional.none value hasValue or orValue first last cel.@block`},
		{nil, `math.ceil math.floor math.round math.trunc math.isInf math.isNaN math.isFinite math.abs math.sign math.sqrt`},
		{nil, `math.bitAnd math.bitOr math.bitXor math.bitNot math.bitShiftLeft math.bitShiftRight`},
		{perByte(perByteCompared), `_<_ _<=_ _>_ _>=_`},
		{priceAffix, `startsWith endsWith`},
		{perByte(perByteMade / 4), `size contains`},
		{perByte(perByteDecoded), `bytes string charAt lowerAscii upperAscii substring trim base64.encode base64.decode`},
		{perByte(1), `bool int uint double duration timestamp strings.quote`},
		{priceTimeZone, `getFullYear getMonth getDayOfYear getDayOfMonth getDate getDayOfWeek getHours getMinutes getSeconds getMilliseconds`},
		{priceAdd, `_+_`},
		{priceReplace, `replace`},
		{priceSplit, `split`},
		{priceJoin, `join`},
		{pricePrinting, `format json.encode`},
		{pricePass, `isSorted sum min max math.@min math.@max`},
		{priceSort, `sort @sortByAssociatedKeys`},
		{priceReverse, `reverse`},
		{priceSlice, `slice`},
		{priceRange, `lists.range`},
		{priceFlatten, `flatten`},
		{priceUnwrap, `optional.unwrap unwrapOpt`},
		{priceInsert, `cel.@mapInsert`},
		{equals, `_==_`},
		{differs, `_!=_`},
		{isIn, `@in _in_ in`},
		{indexOf(false), `indexOf`},
		{indexOf(true), `lastIndexOf`},
		{distinct, `distinct`},
		{onSets((*meter).containsAll), `sets.contains`},
		{onSets((*meter).equivalent), `sets.equivalent`},
		{onSets((*meter).intersects), `sets.intersects`},
		{priceQuantity, `quantity isQuantity`},
		{flat(perQuantity), `sign isGreaterThan isLessThan compareTo asApproximateFloat asInteger isInteger add sub`},
		{priceObject, `@object @port`},
		{listOnce, `@objects`},
		{passOn(priceKeys), markRange},
		{passOn(func(m *meter, args []ref.Val) { m.payKey(args[0]) }), markKey},
		{passOn(func(m *meter, args []ref.Val) { m.payUnlessOptional(args[0]) }), markOptional},
		{passOn(func(m *meter, args []ref.Val) { m.payPrinting(args[0], 0); m.pay(length(args[0]) * perEntry) }), markField},
	} {
		for name := range strings.FieldsSeq(row.names) {
			all[name] = row.price
		}
	}
	for name, search := range searches {
		all[name] = search.with(nil)
	}
	return all
}()

// length gives the bytes of a string or of bytes, and 0 for anything else.
func length(value ref.Val) work {
	switch v := value.(type) {
	case types.String:
		return work(len(v))
	case types.Bytes:
		return work(len(v))
	}
	return 0
}

// count gives the size of a list or a map, and 0 for anything else.
func count(value ref.Val) work {
	switch v := value.(type) {
	case traits.Lister:
		return work(v.Size().(types.Int))
	case traits.Mapper:
		return work(v.Size().(types.Int))
	}
	return 0
}

func textOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

func flat(cost work) price {
	return func(e *evaluation, _ []ref.Val) ref.Val {
		e.pay(cost)
		return nil
	}
}

func perByte(rate work) price {
	return func(e *evaluation, args []ref.Val) ref.Val {
		for _, arg := range args {
			e.pay(length(arg) * rate)
		}
		return nil
	}
}

func passOn(pay func(m *meter, args []ref.Val)) price {
	return func(e *evaluation, args []ref.Val) ref.Val {
		pay(&e.meter, args)
		return args[0]
	}
}

// priceKeys is for a loop over a map, which begins with a copy of its keys.
func priceKeys(m *meter, args []ref.Val) {
	if _, isMap := args[0].(traits.Mapper); isMap {
		m.pay(count(args[0]))
	}
}

func priceAffix(e *evaluation, args []ref.Val) ref.Val {
	e.pay(length(args[1]) * perByteCompared)
	return nil
}

func priceTimeZone(e *evaluation, args []ref.Val) ref.Val {
	if len(args) > 1 {
		e.pay(perLookup + length(args[1]))
	}
	return nil
}

// joinedList is the sum of two lists. It shares them, so to get an element takes a step for each level.
type joinedList struct {
	traits.Lister
	levels int
}

func priceAdd(e *evaluation, args []ref.Val) ref.Val {
	const maxLevels = 8
	e.pay((length(args[0]) + length(args[1])) * perByteMade)
	left, isList := args[0].(traits.Lister)
	if _, bothLists := args[1].(traits.Lister); !isList || !bothLists {
		return nil
	}
	size := count(left) + count(args[1])
	if size > MaxElements {
		e.refuse(errTooLarge)
	}
	if _, inPlace := left.(traits.MutableLister); inPlace {
		e.pay(count(args[1]) * perElement)
		return nil
	}
	if count(left) == 0 || count(args[1]) == 0 {
		return nil
	}
	a, _ := left.(joinedList)
	b, _ := args[1].(joinedList)
	sum := joinedList{left.Add(args[1]).(traits.Lister), max(a.levels, b.levels) + 1}
	if sum.levels <= maxLevels {
		e.pay(perList)
		return sum
	}
	e.pay(size * perElement)
	return types.NewRefValList(types.DefaultTypeAdapter, slices.Collect(elements(sum)))
}

// occurrences counts the second argument in the first, up to the limit at the given position.
func (m *meter) occurrences(args []ref.Val, limit int) work {
	m.pay((length(args[0]) + length(args[1])) * perByteMade)
	found := work(strings.Count(textOf(args[0]), textOf(args[1])))
	if len(args) > limit {
		if most, ok := args[limit].(types.Int); ok && most >= 0 {
			return min(found, work(most))
		}
	}
	return found
}

func priceReplace(e *evaluation, args []ref.Val) ref.Val {
	e.pay(e.occurrences(args, 3) * (0.5 + length(args[2])*perByteMade))
	return nil
}

func priceSplit(e *evaluation, args []ref.Val) ref.Val {
	e.pay(perList + e.occurrences(args, 2)*2)
	return nil
}

func priceJoin(e *evaluation, args []ref.Val) ref.Val {
	// The result grows as it is written, which takes several times its size.
	e.pay(count(args[0]) * (1 + length(args[len(args)-1])*perByteDecoded))
	for element := range elements(args[0]) {
		if _, isText := element.(types.String); !isText {
			// The error shows it.
			e.payPrinting(element, 0)
			break
		}
		e.pay(length(element) * perByteDecoded)
	}
	return nil
}

func pricePrinting(e *evaluation, args []ref.Val) ref.Val {
	for _, arg := range args {
		e.payPrinting(arg, 0)
	}
	return nil
}

// payPrinting pays for writing a value out. That takes far more than the value
// did where it holds one list many times.
func (m *meter) payPrinting(value ref.Val, depth int) {
	// Each level may copy the text of those inside it.
	m.descend(depth, perPrinted+length(value)*(1+work(depth)/8)/2)
	switch v := value.(type) {
	case types.Double:
		if size := math.Abs(float64(v)); size > 1e20 || size < 1e-20 && size > 0 {
			m.pay(400 * perByteDecoded)
		}
	case *types.Optional:
		if v.HasValue() {
			m.payPrinting(v.GetValue(), depth+1)
		}
	case traits.Lister:
		for element := range elements(v) {
			m.payPrinting(element, depth+1)
		}
	case traits.Mapper:
		m.pay(count(v))
		for key, field := range entries(v) {
			if text, isText := key.(types.String); isText {
				m.pay(work(len(text)) * (1 + work(depth)/8) / 2)
			} else {
				m.payPrinting(key, depth+1)
			}
			m.payPrinting(field, depth+1)
		}
	}
}

// descend pays for a value at the given depth of a walk. Depth has a price of its
// own, which keeps the stack small even where a list holds itself.
func (m *meter) descend(depth int, cost work) { m.pay(cost + work(depth/16)) }

// payKey pays for hashing a key, and for an error that shows it.
func (m *meter) payKey(key ref.Val) {
	if types.IsPrimitiveType(key) {
		m.pay(length(key) * perByteMade)
	} else {
		m.payPrinting(key, 0)
	}
}

// payUnlessOptional pays for the error that shows a value which should have been an optional.
func (m *meter) payUnlessOptional(value ref.Val) {
	if _, ok := value.(*types.Optional); !ok {
		m.payPrinting(value, 0)
	}
}

// payPasses pays for comparing each element of a list so many times.
func (m *meter) payPasses(list ref.Val, passes work) {
	m.pay(count(list) * passes)
	for element := range elements(list) {
		m.pay(length(element) * perByteCompared * passes)
	}
}

func pricePass(e *evaluation, args []ref.Val) ref.Val {
	e.payPasses(args[0], 0.5)
	return nil
}

func priceSort(e *evaluation, args []ref.Val) ref.Val {
	keys := args[len(args)-1]
	e.pay(perList + count(keys)*perElement)
	e.payPasses(keys, 2*work(math.Log2(float64(count(keys)+1))))
	return nil
}

func priceReverse(e *evaluation, args []ref.Val) ref.Val {
	e.pay(perList + count(args[0])*perElement*2 + length(args[0])*perByteDecoded)
	return nil
}

func priceSlice(e *evaluation, args []ref.Val) ref.Val {
	from, _ := args[1].(types.Int)
	to, _ := args[2].(types.Int)
	e.pay(perList + max(0, min(work(to)-work(from), count(args[0])))*perElement*2)
	return nil
}

func priceRange(e *evaluation, args []ref.Val) ref.Val {
	// The library refuses any other size.
	if size, _ := args[0].(types.Int); size >= 0 && size <= MaxElements {
		e.pay(perList + work(size)*2)
	}
	return nil
}

func priceFlatten(e *evaluation, args []ref.Val) ref.Val {
	levels := types.Int(1)
	if len(args) > 1 {
		levels, _ = args[1].(types.Int)
	}
	var walk func(list ref.Val, depth int)
	walk = func(list ref.Val, depth int) {
		// An element is copied into each list on its way out.
		e.descend(depth, 1+count(list)*perElement*work(depth+1))
		if types.Int(depth) < levels {
			for element := range elements(list) {
				walk(element, depth+1)
			}
		}
	}
	walk(args[0], 0)
	return nil
}

func priceUnwrap(e *evaluation, args []ref.Val) ref.Val {
	e.pay(perList + count(args[0])*perElement*2)
	for element := range elements(args[0]) {
		e.payUnlessOptional(element)
	}
	return nil
}

func priceInsert(e *evaluation, args []ref.Val) ref.Val {
	if len(args) == 3 {
		e.pay(perEntry)
		e.payKey(args[1])
	} else if more, ok := args[1].(traits.Mapper); ok {
		e.pay(count(more) * perEntry)
		for key := range entries(more) {
			e.payKey(key)
		}
	}
	return nil
}

func priceQuantity(e *evaluation, args []ref.Val) ref.Val {
	e.pay(perQuantity + length(args[0]))
	if err := CheckQuantity(textOf(args[0])); err != nil {
		e.refuse(err)
	}
	return nil
}

func priceObject(e *evaluation, args []ref.Val) ref.Val {
	e.pay(perMap + length(args[1]))
	return nil
}

// listOnce asks the cluster once for each kind and selector, however often a loop does.
func listOnce(e *evaluation, args []ref.Val) ref.Val {
	var words [2]string
	for i, arg := range args[1:] {
		if _, isText := arg.(types.String); !isText {
			return nil
		}
		words[i] = textOf(arg)
		e.pay(length(arg))
	}
	list, known := e.listed[words]
	if !known {
		e.pay(perLookup)
		list = e.ask(objects, words)
		e.pay(count(list))
		if e.listed == nil {
			e.listed = map[[2]string]ref.Val{}
		}
		e.listed[words] = list
	}
	return list
}
