package mysqld

import (
	_ "embed"

	corev1 "k8s.io/api/core/v1"
)

const (
	// Port is the port on which every member listens.
	Port = 3306
	// Container names the server's container in a member's pod.
	Container = "mysqld"
	// DataVolume names the volume with its data.
	DataVolume = "data"
)

var (
	//go:embed no-sigterm.sh
	noSigterm string
	//go:embed first-start.sh
	firstStart string
)

// Prelude returns a script for BASH_ENV to name, so that bash runs it before the image's entrypoint.
func Prelude() string { return noSigterm + firstStart }

// ClaimName returns the name of the claim with a member's data.
func ClaimName(member string) string { return DataVolume + "-" + member }

// ServerID returns the server_id of the member with the given ordinal.
func ServerID(ordinal int) uint32 { return 100 + uint32(ordinal) }

// Ordinal returns the ordinal of the member with the given server_id.
func Ordinal(serverID uint32) int { return int(serverID - ServerID(0)) }

// ServerIDOption returns the option that sets it, from a variable that holds the ordinal.
func ServerIDOption(variable string) string { return "--server-id=10$(" + variable + ")" }

// Running reports whether a pod's server may be listening at the pod's address.
func Running(pod *corev1.Pod) bool {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == Container {
			return status.State.Running != nil && pod.Status.PodIP != ""
		}
	}
	return false
}
