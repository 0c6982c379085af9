package simtest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/sim"
	"github.com/seatrial/seatrial/sim/simtest"
)

// recorder is a test whose failures are only noted.
type recorder struct {
	testing.TB
	failures []string
	cleanups []func()
}

func (r *recorder) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func failuresOf(t *testing.T, test func(simtest.T)) []string {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return r.failures
}

func here(offset int) string {
	_, _, line, _ := runtime.Caller(1)
	return fmt.Sprintf("env_test.go:%d:", line+offset)
}

func idle(ctx context.Context, _ sim.Replica) error {
	<-ctx.Done()
	return nil
}

func TestAStepFailsTheTestOnceAtItsLine(t *testing.T) {
	t.Parallel()
	out, line := t.TempDir(), here(4)
	failures := failuresOf(t, func(t simtest.T) {
		simtest.New(t, sim.Options{Out: out}).Do(`
			- absent: pod
			- {expect: pod, within: 1ms}`)
		t.Errorf("the test went on")
	})
	g := NewWithT(t)
	g.Expect(failures).To(ConsistOf(And(ContainSubstring(line+" expect pod"), ContainSubstring("SEATRIAL_SEED="))))
	g.Expect(filepath.Glob(filepath.Join(out, "*", "index.html"))).To(HaveLen(1))
}

func TestAMistypedStepFailsTheTest(t *testing.T) {
	t.Parallel()
	line := here(1)
	failures := failuresOf(t, func(t simtest.T) { simtest.New(t, sim.Options{}).Do("{expect: pod, cuont: 1}") })
	NewWithT(t).Expect(failures).To(ConsistOf(And(ContainSubstring(line), ContainSubstring(`"count"`))))
}

func TestAStepAfterStopIsAnError(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	env, err := sim.Start(t.Context(), sim.Options{Shared: true})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(env.Stop()).To(Succeed())
	g.Expect(env.Do("expect: pod")).To(MatchError(ContainSubstring("has been stopped")))
}

func TestAFaultThatNeverFiredFailsTheTestAtItsEnd(t *testing.T) {
	t.Parallel()
	line := here(2)
	failures := failuresOf(t, func(t simtest.T) {
		simtest.New(t, sim.Options{Funcs: map[string]sim.Func{"idle": idle}}).Inject(sim.Fault{Kind: "error"})
	})
	NewWithT(t).Expect(failures).To(ConsistOf(And(ContainSubstring(line), ContainSubstring("never fired"))))
}

func TestAnInvariantJudgesWhatTheClientWrites(t *testing.T) {
	t.Parallel()
	failures := failuresOf(t, func(t simtest.T) {
		env := simtest.New(t, sim.Options{YAML: `never: [{expect: configmap}]`})
		if err := env.Client().Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}); err != nil {
			t.Fatalf("create: %v", err)
		}
	})
	NewWithT(t).Expect(failures).To(ConsistOf(And(ContainSubstring("never"), ContainSubstring("configmap/a"))))
}

func TestParallelTestsHaveANamespaceEach(t *testing.T) {
	t.Parallel()
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			g, env := NewWithT(t), simtest.New(t, sim.Options{})
			env.Apply(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "p"},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: t.Name()}}},
			})
			g.Eventually(env.Object("pod/p"), "30s").Should(simtest.HaveCondition("Ready"))
			var pods corev1.PodList
			g.Expect(env.Client().List(t.Context(), &pods)).To(Succeed())
			g.Expect(pods.Items).To(ConsistOf(HaveField("Spec.Containers", ConsistOf(HaveField("Image", t.Name())))))
		})
	}
}
