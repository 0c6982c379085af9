package sim_test

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/sim"
)

func ExampleStart() {
	env, err := sim.Start(context.Background(), sim.Options{Shared: true})
	if err != nil {
		panic(err)
	}
	err = env.Do(`
		- run: kubectl create deployment web --image nginx --replicas 2
		- {expect: pod, condition: Ready, count: 2}
		- delete: deployment/web
		- absent: pod`)
	fmt.Println(err, env.Stop())
	// Output: <nil> <nil>
}

func ExampleRun() {
	results, err := sim.Run(context.Background(), sim.Options{}, "simtest/testdata/mixed")
	if err != nil {
		panic(err)
	}
	for _, result := range results {
		fmt.Printf("%s: %s %q\n", result.Name, result.Verdict, result.Message)
	}
	// Output:
	// fails: fail "expect cm/a: not met within 1ms"
	// passes: pass ""
}
