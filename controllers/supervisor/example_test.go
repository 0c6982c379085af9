package supervisor_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

// A controller that panics is run again.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	s, runs := supervisor.New(supervisor.Backoff{Min: time.Millisecond}), 0
	err := s.Register("widgets", supervisor.Singleton, func(ctx context.Context) error {
		runs++
		fmt.Println("run", runs)
		if runs == 1 {
			panic("a bug")
		}
		stop()
		<-ctx.Done()
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}

	s.SetLeader(true)
	if err := s.Run(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// run 1
	// run 2
}

func ExampleSupervisor_RunElected() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	s := supervisor.New(supervisor.Backoff{})
	err := s.Register("widgets", supervisor.Singleton, func(ctx context.Context) error {
		fmt.Println("may act:", supervisor.CheckLease(ctx) == nil)
		stop()
		<-ctx.Done()
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}

	leases := &link{store: new(leaseStore)} // In an operator: clientset.CoordinationV1().
	err = s.RunElected(ctx, supervisor.Lease{
		Client:    leases,
		Namespace: "widget-system", Name: "widget-operator", Identity: "replica-1",
		Duration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: may act: true
}
