// Package controlplane runs a real Kubernetes control plane: an embedded etcd,
// kube-apiserver and kube-controller-manager.
//
// The API server stores JSON, and one watch inside etcd yields every change to
// every object in the order of their revisions (feed.go). Runs and the simulated
// node follow that feed, so neither has an informer or polls.
//
// etcd listens on a Unix socket in a private directory, the API server on
// 127.0.0.1, and the controller manager not at all.
package controlplane
