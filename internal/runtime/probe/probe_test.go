package probe_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/probe"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// subject is a container whose commands pass while they are said to.
type subject struct {
	*WithT
	*probe.Watch
	began time.Time

	mu      sync.Mutex
	passing map[string]bool
	tries   map[string]int
	told    []string
}

// command is a probe that runs the command of that name.
func command(name string, timing corev1.Probe) *corev1.Probe {
	timing.Exec = &corev1.ExecAction{Command: []string{name}}
	return &timing
}

// inBubble probes a container on a clock that is exact and takes no time. The commands that are named pass at first.
func inBubble(t *testing.T, target probe.Target, passing []string, test func(*subject)) {
	synctest.Test(t, func(t *testing.T) {
		s := &subject{WithT: NewWithT(t), began: time.Now(), passing: map[string]bool{}, tries: map[string]int{}}
		for _, name := range passing {
			s.passing[name] = true
		}
		if target.Passed == nil {
			target.Passed = new(probe.Passed)
		}
		target.Began, target.Exec, target.Changed, target.Unhealthy, target.Note = s.began, s.exec, func() {}, s.tell, s.tell
		s.Watch = probe.Start(target)
		defer s.Stop()
		test(s)
	})
}

func (s *subject) exec(_ context.Context, command []string, streams cri.Streams) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.tries[command[0]]++; {
	case command[0] == "missing":
		return 0, errors.New("executable file not found")
	case s.passing[command[0]]:
		return 0, nil
	}
	fmt.Fprintln(streams.Err, "sick")
	return 1, nil
}

func (s *subject) tell(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.told = append(s.told, text)
}

func (s *subject) set(name string, passes bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passing[name] = passes
}

// at returns once the container is so many seconds old, and all that is due by then has been done.
func (s *subject) at(seconds float64) *subject {
	time.Sleep(time.Until(s.began.Add(time.Duration(seconds * float64(time.Second)))))
	synctest.Wait()
	return s
}

func TestALivenessProbeKillsAfterItsDelayAndItsFailuresInARow(t *testing.T) {
	spec := &corev1.Container{LivenessProbe: command("live", corev1.Probe{InitialDelaySeconds: 15, PeriodSeconds: 10, FailureThreshold: 3})}
	inBubble(t, probe.Target{Container: spec}, nil, func(s *subject) {
		s.Expect(s.Ready()).To(BeTrue())
		s.Expect(s.at(19).tries).To(BeEmpty())
		s.at(35).set("live", true)
		s.at(45).set("live", false)
		s.Expect(s.at(69).Failure()).To(BeNil())
		s.Expect(s.at(70).Failure()).To(Equal(&probe.Failure{Kind: probe.Liveness, Probe: spec.LivenessProbe}))
		s.Expect(s.at(500).tries["live"]).To(Equal(6))
		const event = `Liveness probe failed: command ["live"] exits with 1: sick`
		s.Expect(s.told).To(Equal([]string{event, event}))
	})
}

func TestAStartupProbesExtraTriesDoNotCountAgainstIt(t *testing.T) {
	spec := &corev1.Container{
		StartupProbe:  command("up", corev1.Probe{PeriodSeconds: 5, FailureThreshold: 4}),
		LivenessProbe: command("live", corev1.Probe{PeriodSeconds: 1}), ReadinessProbe: command("ready", corev1.Probe{}),
	}
	inBubble(t, probe.Target{Container: spec}, []string{"ready"}, func(s *subject) {
		s.Expect(s.at(19.9).Failure()).To(BeNil())
		s.Expect(s.at(20).Failure()).To(HaveField("Kind", probe.Startup))
		s.Expect(s.tries).To(And(HaveLen(1), HaveKeyWithValue("up", BeNumerically(">", 50))))
		s.Expect(s.Started() || s.Ready()).To(BeFalse())
	})
}

func TestAStartupProbeThatPassesEarlyStillHoldsOffLiveness(t *testing.T) {
	spec := &corev1.Container{
		StartupProbe:  command("up", corev1.Probe{InitialDelaySeconds: 30, PeriodSeconds: 10}),
		LivenessProbe: command("live", corev1.Probe{PeriodSeconds: 1, FailureThreshold: 1}),
	}
	inBubble(t, probe.Target{Container: spec}, []string{"up"}, func(s *subject) {
		s.Expect(s.at(0).Started() && s.Ready()).To(BeTrue())
		s.Expect(s.at(40).Failure()).To(BeNil())
		s.Expect(s.at(41).Failure()).NotTo(BeNil())
	})
}

func TestReadinessComesFastAndThenFollowsItsThresholdsBothWays(t *testing.T) {
	spec := &corev1.Container{ReadinessProbe: command("ready", corev1.Probe{InitialDelaySeconds: 5, PeriodSeconds: 10, FailureThreshold: 3, SuccessThreshold: 2})}
	inBubble(t, probe.Target{Container: spec}, nil, func(s *subject) {
		s.Expect(s.at(1).Ready()).To(BeFalse())
		s.set("ready", true)
		s.Expect(s.at(1.5).Ready()).To(BeTrue())
		s.set("ready", false)
		s.Expect(s.at(29).Ready()).To(BeTrue())
		s.Expect(s.at(30).Ready()).To(BeFalse())
		s.set("ready", true)
		s.Expect(s.at(49).Ready()).To(BeFalse())
		s.Expect(s.at(50).Ready()).To(BeTrue())
		before := s.tries["ready"]
		s.Expect(s.at(150).tries["ready"] - before).To(Equal(10))
		s.Expect(s.Failure()).To(BeNil())
	})
}

func TestAnImagesCommandWaitsForItsInitialDelay(t *testing.T) {
	spec := &corev1.Container{ReadinessProbe: command("ready", corev1.Probe{InitialDelaySeconds: 5})}
	inBubble(t, probe.Target{Container: spec, DelayCommands: true}, []string{"ready"}, func(s *subject) {
		s.Expect(s.at(4.9).Ready()).To(BeFalse())
		s.Expect(s.at(5).Ready()).To(BeTrue())
	})
}

func TestAProbeInDoubtKillsOnlyOnceItHasPassed(t *testing.T) {
	live := probe.Target{Container: &corev1.Container{LivenessProbe: command("live", corev1.Probe{})}, Doubt: "it stands in", Passed: new(probe.Passed)}
	inBubble(t, live, nil, func(s *subject) {
		s.Expect(s.at(1005).Failure()).To(BeNil())
		s.Expect(s.tries["live"]).To(BeNumerically("<", 130))
		s.Expect(s.told).To(HaveExactElements(HavePrefix("Liveness probe failed"), "is not killed by its liveness probe, which has never passed: it stands in"))
		s.set("live", true)
		s.at(1015).set("live", false)
		s.Expect(s.at(1039).Failure()).To(BeNil())
		s.Expect(s.at(1040).Failure()).NotTo(BeNil())
	})
	inBubble(t, live, nil, func(restarted *subject) { restarted.Expect(restarted.at(30).Failure()).NotTo(BeNil()) })

	inBubble(t, probe.Target{Container: &corev1.Container{StartupProbe: command("up", corev1.Probe{})}, Doubt: "it stands in"}, nil, func(s *subject) {
		s.Expect(s.at(100).Failure()).To(BeNil())
		s.Expect(s.told).To(ContainElement(HavePrefix("is not killed by its startup probe")))
		s.set("up", true)
		s.Expect(s.at(101).Ready()).To(BeTrue())
	})
}

func TestACommandThatCannotBeRunIsNoFailure(t *testing.T) {
	inBubble(t, probe.Target{Container: &corev1.Container{LivenessProbe: command("missing", corev1.Probe{})}}, nil, func(s *subject) {
		s.Expect(s.at(100).Failure()).To(BeNil())
		s.Expect(s.told).To(Equal([]string{"Liveness probe errored: executable file not found"}))
	})
}

func TestACommandTimesOutInAFrozenContainerUnlessItThawsInTime(t *testing.T) {
	spec := &corev1.Container{LivenessProbe: command("live", corev1.Probe{TimeoutSeconds: 3, FailureThreshold: 1})}
	inBubble(t, probe.Target{Container: spec}, []string{"live"}, func(s *subject) {
		s.SetFrozen(true)
		s.at(12).SetFrozen(false)
		s.at(15).SetFrozen(true)
		s.Expect(s.at(22.9).Failure()).To(BeNil())
		s.Expect(s.at(23).Failure()).NotTo(BeNil())
		s.Expect(s.told).To(Equal([]string{`Liveness probe failed: command ["live"] timed out after 3s`}))
	})
}

func TestAContainerThatIsBeingStoppedIsProbedForReadinessAlone(t *testing.T) {
	spec := &corev1.Container{LivenessProbe: command("live", corev1.Probe{}), ReadinessProbe: command("ready", corev1.Probe{})}
	inBubble(t, probe.Target{Container: spec}, []string{"ready"}, func(s *subject) {
		s.Expect(s.at(1).Ready()).To(BeTrue())
		s.Spare()
		s.set("ready", false)
		s.Expect(s.at(100).Ready()).To(BeFalse())
		s.Expect(s.Failure()).To(BeNil())
	})
}
