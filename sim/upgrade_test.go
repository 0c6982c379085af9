package sim_test

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/sim"
)

func TestAGoTestUpgradesFromOneFuncToAnother(t *testing.T) {
	started := make(chan string, 4)
	release := func(name string) sim.Func {
		return func(ctx context.Context, replica sim.Replica) error {
			started <- name
			own := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
			if _, err := kubernetes.NewForConfigOrDie(replica.Config).CoreV1().ConfigMaps(replica.Namespace).Create(ctx, own, metav1.CreateOptions{}); err != nil {
				return err
			}
			<-ctx.Done()
			return nil
		}
	}
	env, err := sim.Start(t.Context(), sim.Options{
		Shared: true, Funcs: map[string]sim.Func{"first": release("first"), "second": release("second")},
		YAML: "{controllers: {operator: {func: second}}, versions: {old: {controllers: {operator: {func: first}}}}, startAt: old}",
	})
	if err != nil {
		t.Fatal(err)
	}
	// Stop returns the error of a step too.
	_ = env.Do("[{expect: configmap/first}, {upgrade: current}, {expect: configmap/second}]")
	if err := env.Stop(); err != nil {
		t.Fatal(err)
	}
	close(started)
	var got []string
	for name := range started {
		got = append(got, name)
	}
	if !slices.Equal(got, []string{"first", "second"}) {
		t.Errorf("these were started: %q", got)
	}
}
