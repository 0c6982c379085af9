package explore

import (
	"fmt"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/history/logbook"
)

func TestAPanicIsPlacedAtTheControllersOwnFirstFrame(t *testing.T) {
	const want = "controller/operator panicked at store/pods.go:41 (runtime error: index out of range)"
	for name, log := range map[string]string{
		"recovered, in JSON": `{"msg":"Observed a panic","panic":"runtime error: index out of range [2]","stacktrace":"x\n\t/m/k8s.io/apimachinery@v0.3/pkg/util/runtime/runtime.go:9 +0x1\n\t/go/src/runtime/panic.go:7\n\t/src/store/pods.go:41 +0x2"}`,
		"fatal":              "panic: runtime error: index out of range [2]\n\nf()\n\tsigs.k8s.io/controller-runtime@v0.2/pkg/c.go:3\ng()\n\texample.com/op/store/pods.go:41 +0x2\nh()\n\texample.com/op/main.go:5",
	} {
		var book logbook.Book
		fmt.Fprintln(book.Writer("pod/a/main"), "panic: an application's")
		fmt.Fprintln(book.Writer("controller/operator/0"), log)
		if got := firstPanic(&book, time.Time{}, anyPanic); got == nil || got.String() != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
