package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/controllers/dispatch"
)

// greeter fails once, and stops the example when it has succeeded.
type greeter struct {
	attempts int
	stop     func()
}

func (*greeter) Accepts(item dispatch.Item) bool { return item.Kind == "Pod" }

func (g *greeter) Handle(_ context.Context, item dispatch.Item) (again time.Duration, err error) {
	g.attempts++
	fmt.Println("attempt", g.attempts, "at", item)
	if g.attempts == 1 {
		return 0, errors.New("not yet")
	}
	g.stop()
	return 0, nil
}

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// In an operator this comes from an informer factory, or from controller-runtime's cache.
	pods := cache.NewSharedInformer(newServer("web-0"), new(corev1.Pod), 0)

	d := dispatch.New("greetings", dispatch.Options{Workers: 4})
	err := errors.Join(
		d.RegisterInformer(dispatch.Source{Kind: corev1.SchemeGroupVersion.WithKind("Pod"), Informer: pods}),
		d.RegisterStarter("informers", func(ctx context.Context) error {
			pods.RunWithContext(ctx)
			return nil
		}),
		d.RegisterHandler("greeter", &greeter{stop: stop}),
	)
	if err != nil {
		log.Fatal(err)
	}
	if err := d.Run(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// attempt 1 at add//v1/Pod/default/web-0
	// attempt 2 at add//v1/Pod/default/web-0
}

func ExampleParseItem() {
	item, err := dispatch.ParseItem("delete/apps/v1/Deployment/shop/web")
	fmt.Println(item.Operation, item.GroupKind(), item.Namespace, item.Name, err)
	// Output: delete Deployment.apps shop web <nil>
}
