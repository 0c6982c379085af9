// Package v1 holds the seatrial.dev/v1 API that the bundled operator serves.
//
// +kubebuilder:object:generate=true
// +groupName=seatrial.dev
package v1
