package check_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/check"
)

func TestAMismatchShowsValuesAsTheyWereWritten(t *testing.T) {
	got := check.Mismatches(
		map[string]any{"a": "x<y", "b": []any{"p&q"}},
		map[string]any{"a": "x>y", "b": []any{map[string]any{"<": "&"}}}, nil)
	want := []string{`a: want "x<y", got "x>y"`, `b: want an element "p&q", got [{"<":"&"}]`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAQuantityTooLargeToCompareIsTakenAsText(t *testing.T) {
	shape := &check.Shape{Fields: map[string]*check.Shape{"size": {Scalar: check.Quantity}}}
	for _, huge := range []string{"1e2000000000", "1e-2000000000"} {
		object := map[string]any{"size": huge}
		if got := check.Mismatches(map[string]any{"size": "1Gi"}, object, shape); len(got) != 1 {
			t.Errorf("%s: got %q", huge, got)
		}
		if shape.Admits(object) == nil {
			t.Errorf("a pattern may hold %s", huge)
		}
	}
}
