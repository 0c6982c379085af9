package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/seatrial/seatrial/internal/scenario"
)

// roleFor writes a role whose one rule is about a resource of its own name.
func roleFor(kind, name, more string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s%s}, rules: [{resources: [%[2]s]}]}\n---\n", kind, name, more)
}

func bindingFor(kind, roleKind, role, account string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: b}, roleRef: {kind: %s, name: %s}, subjects: [{kind: ServiceAccount, name: %s}]}\n---\n",
		kind, roleKind, role, account)
}

func TestRoleFilesGiveTheRightsThatTheirInstallationWould(t *testing.T) {
	const cluster, clusterBinding = "ClusterRole", "ClusterRoleBinding"
	for name, test := range map[string]struct {
		files []string
		want  map[string]string
	}{
		"bare roles all count, each in its scope": {
			[]string{roleFor(cluster, "a", "") + roleFor("Role", "b", ", namespace: system")},
			map[string]string{everywhere: "a", "home": "b", "system": "b"},
		},
		"a role that comes with bindings counts only if one binds it": {
			[]string{roleFor(cluster, "a", "") + roleFor(cluster, "editor", "") + bindingFor(clusterBinding, cluster, "a", "x"), roleFor("Role", "b", "")},
			map[string]string{everywhere: "a", "home": "b"},
		},
		"a RoleBinding keeps a ClusterRole to the namespace": {
			[]string{roleFor(cluster, "a", ""), bindingFor("RoleBinding", cluster, "a", "x")},
			map[string]string{"home": "a"},
		},
		"the controller's own account has only its own bindings": {
			[]string{roleFor(cluster, "a", "") + roleFor(cluster, "b", "") + bindingFor(clusterBinding, cluster, "a", "mine") + bindingFor(clusterBinding, cluster, "b", "x")},
			map[string]string{everywhere: "a"},
		},
		"a role that the files lack is the cluster's": {
			[]string{bindingFor(clusterBinding, cluster, "view", "x")},
			map[string]string{everywhere: "built-in-view"},
		},
		"an aggregate has the rules of its parts": {
			[]string{
				"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: x}}]}}\n---\n" +
					roleFor(cluster, "a", ", labels: {part: x}") + roleFor(cluster, "b", "") + bindingFor(clusterBinding, cluster, "all", "x"),
			},
			map[string]string{everywhere: "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var paths []scenario.Path
			for _, text := range test.files {
				path := filepath.Join(t.TempDir(), "rbac.yaml")
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
				paths = append(paths, scenario.Path{Path: path})
			}
			p, err := readPolicy(paths)
			if err != nil {
				t.Fatal(err)
			}
			granted, err := p.rights("mine", "home", func(b binding) ([]rbacv1.PolicyRule, error) {
				return []rbacv1.PolicyRule{{Resources: []string{"built-in-" + b.RoleRef.Name}}}, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			got := map[string]string{}
			for namespace, rules := range granted {
				for _, rule := range rules {
					got[namespace] = strings.TrimSpace(got[namespace] + " " + rule.Resources[0])
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
