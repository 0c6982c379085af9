package dispatch_test

import (
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/controllers/dispatch"
)

func TestAnyItemSurvivesItsKey(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pieces := []string{"a", "/", "%", "%2F", ":", " ", ".", "é", "\xff", "\n"}
	text := func(least int) (s string) {
		for range least + random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 5000 {
		item := dispatch.Item{
			Operation:        []dispatch.Operation{dispatch.Add, dispatch.Update, dispatch.Delete}[random.IntN(3)],
			GroupVersionKind: schema.GroupVersionKind{Group: text(0), Version: text(1), Kind: text(1)},
			Namespace:        text(0), Name: text(1),
		}
		if got, err := dispatch.ParseItem(item.String()); got != item || err != nil {
			t.Fatalf("%#v came back as %#v, %v", item, got, err)
		}
	}
}

func TestABadKeyIsAnError(t *testing.T) {
	for key, text := range map[string]string{
		"":                        "want operation/group/version/kind/namespace/name",
		"add//v1/Pod/default/a/b": "want operation/group/version/kind/namespace/name",
		"drop//v1/Pod/default/a":  `unknown operation "drop"`,
		"add//v1/Pod/default/":    "may not be empty",
		"add//v1/Pod/default/%zz": "invalid URL escape",
	} {
		_, err := dispatch.ParseItem(key)
		wantError(t, err, text)
	}
}
