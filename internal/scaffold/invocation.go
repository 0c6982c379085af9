package scaffold

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// invocation is the operator's command line and environment: its Deployment's,
// changed so that many copies can run outside a pod, side by side.
type invocation struct {
	Args                 []string
	Env                  map[string]string
	Metrics, WebhookPort string
}

// pod returns the operator's pod, with only its own container; empty if no Deployment is found.
func (p *project) pod() corev1.PodSpec {
	deployments := likeliest(objectsOf(p.manifests, func(d *appsv1.Deployment) bool {
		return d.Spec.Selector != nil && len(d.Spec.Template.Spec.Containers) > 0
	}, "Deployment"))
	for _, word := range []string{"manager", "operator", "controller"} {
		for _, d := range deployments {
			pod := d.value.Spec.Template.Spec
			containers := slices.DeleteFunc(slices.Clone(pod.Containers), func(c corev1.Container) bool { return strings.Contains(c.Name, "proxy") })
			if len(containers) > 0 && strings.Contains(containers[0].Name+" "+d.value.Name, word) {
				pod.Containers = containers[:1]
				return pod
			}
		}
	}
	return corev1.PodSpec{Containers: []corev1.Container{{}}}
}

// The names that the usual scaffolds give to flags.
var (
	metricsFlags  = []string{"metrics-bind-address", "metrics-addr", "metrics-address"}
	healthFlags   = []string{"health-probe-bind-address", "health-probe-addr", "health-addr", "probe-addr"}
	electionFlags = []string{"leader-elect", "enable-leader-election", "leader-election"}
	certFlags     = []string{"webhook-cert-path", "webhook-cert-dir", "cert-dir"}
	webhookFlags  = []string{"enable-webhooks", "enable-webhook"}
)

const runNamespace = "${{ ns }}"

func (p *project) invocation(pod corev1.PodSpec, webhooks bool) invocation {
	container := pod.Containers[0]
	in := invocation{Env: p.environment(container.Env, webhooks)}
	var own []string
	set := func(value string, names ...string) bool {
		name := p.code.flag(names...)
		if name != "" {
			own = append(own, "--"+name+"="+value)
		}
		return name != ""
	}
	if address := "127.0.0.1:${{ port('metrics') }}"; set(address, metricsFlags...) {
		in.Metrics = address
		set("false", "metrics-secure")
	}
	set("127.0.0.1:${{ port('health') }}", healthFlags...)
	if p.code.flags[p.code.flag(electionFlags...)] == "true" {
		set("false", electionFlags...)
	}
	if webhooks {
		set("true", webhookFlags...)
		set("${{ certDir }}", certFlags...)
		if port := "${{ port('webhook') }}"; set(port, "webhook-port") {
			in.WebhookPort = port
		}
	}
	in.Args = append(p.deployedArgs(container, in.Env), own...)
	return in
}

// deployedArgs keeps the container's arguments, but for those that only make sense in its pod.
func (p *project) deployedArgs(container corev1.Container, env map[string]string) []string {
	replaced := slices.Concat(metricsFlags, healthFlags, electionFlags, certFlags, webhookFlags,
		[]string{"metrics-secure", "metrics-require-rbac", "webhook-port", "webhook-cert-name", "webhook-cert-key"})
	var references []string
	for name, value := range env {
		references = append(references, "$("+name+")", value)
	}
	expand := strings.NewReplacer(references...)

	words := slices.Concat(container.Command[min(1, len(container.Command)):], container.Args)
	var kept []string
	for len(words) > 0 {
		name, value, joined := strings.Cut(words[0], "=")
		length := 1
		if strings.HasPrefix(name, "-") && !joined && len(words) > 1 && !strings.HasPrefix(words[1], "-") {
			value, length = words[1], 2
		}
		switch {
		case slices.Contains(replaced, strings.TrimLeft(name, "-")):
		case slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(value, m.MountPath) }):
			p.notef("the argument %s is left out, because it names a file in the pod", strings.Join(words[:length], " "))
		default:
			for _, word := range words[:length] {
				kept = append(kept, expand.Replace(literal(word)))
			}
		}
		words = words[length:]
	}
	return kept
}

func (p *project) environment(deployed []corev1.EnvVar, webhooks bool) map[string]string {
	env := map[string]string{}
	for _, name := range []string{"WATCH_NAMESPACE", "POD_NAMESPACE", "OPERATOR_NAMESPACE"} {
		if p.code.texts[name] {
			env[name] = runNamespace
		}
	}
	for _, variable := range deployed {
		field := cmp.Or(cmp.Or(variable.ValueFrom, &corev1.EnvVarSource{}).FieldRef, &corev1.ObjectFieldSelector{}).FieldPath
		switch {
		case env[variable.Name] != "":
		case variable.ValueFrom == nil:
			env[variable.Name] = literal(variable.Value)
		case strings.Contains(strings.ToLower(field), "namespace"):
			env[variable.Name] = runNamespace
		case field == "metadata.name":
			env[variable.Name] = "operator"
		default:
			p.notef("the variable %s is left out, because its value comes from the cluster", variable.Name)
		}
	}
	if webhooks && p.code.texts["ENABLE_WEBHOOKS"] {
		env["ENABLE_WEBHOOKS"] = "true"
	}
	return env
}
