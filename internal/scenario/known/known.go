// Package known holds the facts about the kinds that operators commonly expect a cluster to have.
package known

import (
	"maps"
	"slices"
	"strings"
)

// The groups whose objects the harness acts on.
const (
	CertManager = "cert-manager.io"
	Snapshots   = "snapshot.storage.k8s.io"
)

// Kind is as much of a CRD as a client can discover.
type Kind struct {
	Group, Kind, Plural string
	// Versions begin with the one that is stored.
	Versions, ShortNames     []string
	ClusterScoped, HasStatus bool
}

// Name is that of the kind's CRD.
func (k Kind) Name() string { return k.Plural + "." + k.Group }

// Words are what a reference may call the kind, in lower case.
func (k Kind) Words() []string {
	return append([]string{strings.ToLower(k.Kind), k.Plural}, k.ShortNames...)
}

// Groups are sorted.
func Groups() []string { return slices.Sorted(maps.Keys(table)) }

// Kinds returns none for a group that is not known.
func Kinds(group string) (kinds []Kind) {
	for _, r := range table[group] {
		kinds = append(kinds, Kind{
			Group: group, Kind: r.kind, Plural: r.plural, Versions: strings.Fields(r.versions), ShortNames: strings.Fields(r.shortNames),
			ClusterScoped: r.traits&clusterScoped != 0, HasStatus: r.traits&status != 0,
		})
	}
	return kinds
}

// GroupsOf returns the groups that have a kind, which is named as in a reference: with or without its group.
func GroupsOf(word string) []string {
	name, qualifier, qualified := strings.Cut(strings.ToLower(word), ".")
	return slices.DeleteFunc(Groups(), func(group string) bool {
		return qualified && !strings.HasSuffix("."+qualifier, "."+group) ||
			!slices.ContainsFunc(Kinds(group), func(k Kind) bool { return slices.Contains(k.Words(), name) })
	})
}
