package gtid

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const (
	a = "3e11fa47-71ca-11e1-9e33-c80aa9429562"
	b = "aaaaaaaa-0000-0000-0000-00000000000b"
)

func parse(t *testing.T, text string) Set {
	t.Helper()
	set, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestParseReadsWhatMySQLPrints(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "",
		strings.ToUpper(a) + ":1-5:7":     a + ":1-5:7",
		b + ":2,\n" + a + ":1":            a + ":1," + b + ":2",
		a + ":4-6:1-3:5":                  a + ":1-6",
		a + ":1:Batch_1:1-2:_x:9":         a + ":1," + a + ":_x:9," + a + ":batch_1:1-2",
		a + ":11#8:12#9":                  a + ":11-12",
		a + ":1-9223372036854775806:3000": a + ":1-9223372036854775806",
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestParseRefusesAnythingElse(t *testing.T) {
	for _, text := range []string{"db:1", a, a + ":", a + ":0", a + ":5-3", a + ":1-", a + ":1 2", a + ":99999999999999999999"} {
		if set, err := Parse(text); err == nil {
			t.Errorf("%q is read as %q", text, set)
		}
	}
}

func TestSetsAgreeWithMapsOfTheirMembers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	draw := func(most int) (Set, map[string]bool) {
		members := map[string]bool{}
		for range random.IntN(most) {
			members[fmt.Sprint([]string{a, b, a + ":tag"}[random.IntN(3)], ":", 1+random.IntN(6))] = true
		}
		return parse(t, strings.Join(slices.Collect(maps.Keys(members)), ",")), members
	}
	for range 2000 {
		large, inLarge := draw(30)
		small, inSmall := draw(5)
		before, fromA := large.String(), 0
		both := maps.Clone(inLarge)
		maps.Copy(both, inSmall)
		for member := range inLarge {
			if strings.HasPrefix(member, a) {
				fromA++
			}
		}
		switch union := large.Union(small); {
		case large.Contains(small) != (len(both) == len(inLarge)):
			t.Fatalf("%s contains %s: got %t", large, small, large.Contains(small))
		case union.Count() != uint64(len(both)) || !union.Contains(large) || !union.Contains(small):
			t.Fatalf("%s with %s is %s", large, small, union)
		case large.From(a).Count() != uint64(fromA) || small.Empty() != (len(inSmall) == 0):
			t.Fatalf("%s has %s from %s, or %s is wrong about being empty", large, large.From(a), a, small)
		case parse(t, large.String()).String() != before:
			t.Fatalf("%s has become %s", before, large)
		}
	}
}
