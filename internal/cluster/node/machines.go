package node

import (
	"context"
	"fmt"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/history"
)

const (
	// Nine machines hold seven members that each want their own, and a rolling update's surge.
	machineCount = 9
	zoneCount    = 3

	hostIP       = "127.0.0.1"
	defaultClass = "standard"
	provisioner  = "harness.seatrial.dev/directory"
)

// OtherClass is a StorageClass that works as the default one does.
const OtherClass = "standard-other"

// capacity is what every machine reports, and has for each run.
func capacity() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("1000"),
	}
}

// register creates the Node objects and the StorageClasses.
func (n *Node) register(ctx context.Context) error {
	version, err := n.client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("ask the API server for its version: %w", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range machineCount {
		group.Go(func() error {
			machine := n.machine(i, version.GitVersion)
			if _, err := n.client.CoreV1().Nodes().Create(ctx, machine, metav1.CreateOptions{}); err != nil {
				return fmt.Errorf("register node/%s: %w", machine.Name, err)
			}
			return nil
		})
	}
	for _, name := range []string{defaultClass, OtherClass} {
		group.Go(func() error {
			_, err := n.client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
				ObjectMeta: metav1.ObjectMeta{
					Name:        name,
					Labels:      map[string]string{history.HarnessLabel: "true"},
					Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": strconv.FormatBool(name == defaultClass)},
				},
				Provisioner:          provisioner,
				AllowVolumeExpansion: ptr.To(true),
			}, metav1.CreateOptions{})
			if err != nil {
				return fmt.Errorf("create storageclass/%s: %w", name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func healthyConditions() []corev1.NodeCondition {
	now := metav1.Now()
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, LastHeartbeatTime: now, LastTransitionTime: now}
	}
	return []corev1.NodeCondition{
		condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
		condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
		condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
		condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
	}
}

func (n *Node) machine(index int, version string) *corev1.Node {
	name := "node-" + strconv.Itoa(index+1)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			history.HarnessLabel:       "true",
			corev1.LabelHostname:       name,
			corev1.LabelTopologyRegion: "region-1",
			corev1.LabelTopologyZone:   fmt.Sprintf("zone-%c", 'a'+index%zoneCount),
			corev1.LabelOSStable:       "linux",
			corev1.LabelArchStable:     runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity(),
			Allocatable: capacity(),
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: hostIP},
				{Type: corev1.NodeHostName, Address: name},
			},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(n.api.Port())}},
			Conditions:      healthyConditions(),
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion: version, OperatingSystem: "linux", Architecture: runtime.GOARCH,
				OSImage: "Seatrial", ContainerRuntimeVersion: "seatrial://1",
			},
		},
	}
}

// decodeMachine shares its result among the tenants, since each begins by reading every node.
func (n *Node) decodeMachine(change *history.Change) (*corev1.Node, error) {
	if last, ok := n.machines.Load(change.Name); ok && last.(*corev1.Node).ResourceVersion == strconv.FormatInt(change.Revision, 10) {
		return last.(*corev1.Node), nil
	}
	machine := &corev1.Node{}
	if err := change.Decode(machine); err != nil {
		return nil, err
	}
	n.machines.Store(change.Name, machine)
	return machine, nil
}
