package projection

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Environment maps variables to their values.
type Environment map[string]string

// Environment adds a container's envFrom and env to base, which it does not modify.
func (s Sources) Environment(container *corev1.Container, base Environment) (Environment, error) {
	env := Environment{}
	maps.Copy(env, base)
	for _, from := range container.EnvFrom {
		var content data
		var err error
		switch {
		case from.ConfigMapRef != nil:
			content, err = s.configMap(from.ConfigMapRef.Name, from.ConfigMapRef.Optional, false)
		case from.SecretRef != nil:
			content, err = s.secret(from.SecretRef.Name, from.SecretRef.Optional)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range content {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = env.Expand(variable.Value)
			continue
		}
		value, ok, err := s.value(variable.ValueFrom, container.Name)
		if err != nil {
			return nil, err
		}
		if ok {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func (s Sources) value(from *corev1.EnvVarSource, container string) (value string, ok bool, err error) {
	pick := func(content data, kind, name, key string, optional *bool) (string, bool, error) {
		if value, ok := content[key]; ok {
			return string(value), true, nil
		}
		return "", false, missing(optional, "couldn't find key %s in %s %s/%s", key, kind, s.Pod.Namespace, name)
	}
	switch {
	case from.FieldRef != nil:
		value, err = s.field(from.FieldRef.FieldPath)
		return value, true, err
	case from.ResourceFieldRef != nil:
		value, err = s.resourceField(from.ResourceFieldRef, container)
		return value, true, err
	case from.ConfigMapKeyRef != nil:
		ref := from.ConfigMapKeyRef
		content, err := s.configMap(ref.Name, ref.Optional, false)
		if err != nil {
			return "", false, err
		}
		return pick(content, "ConfigMap", ref.Name, ref.Key, ref.Optional)
	case from.SecretKeyRef != nil:
		ref := from.SecretKeyRef
		content, err := s.secret(ref.Name, ref.Optional)
		if err != nil {
			return "", false, err
		}
		return pick(content, "Secret", ref.Name, ref.Key, ref.Optional)
	}
	return "", false, nil
}

// Expand replaces each $(NAME) that is defined, and $$ by $. It leaves all else as it is.
func (e Environment) Expand(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, after, closed := strings.Cut(rest, ")")
		switch {
		case strings.HasPrefix(rest, "$"):
			out.WriteByte('$')
			text = rest[1:]
		case closed && strings.HasPrefix(name, "("):
			value, defined := e[name[1:]]
			if !defined {
				value = "$" + name + ")"
			}
			out.WriteString(value)
			text = after
		default:
			out.WriteByte('$')
			text = rest
		}
	}
}

// ExpandAll expands each of the words.
func (e Environment) ExpandAll(words []string) []string {
	var expanded []string
	for _, word := range words {
		expanded = append(expanded, e.Expand(word))
	}
	return expanded
}

// Pairs gives NAME=value for each variable, sorted by name.
func (e Environment) Pairs() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// Link adds the variables by which a pod finds a Service without DNS.
func (e Environment) Link(service *corev1.Service) {
	host, ports := service.Spec.ClusterIP, service.Spec.Ports
	if host == "" || host == corev1.ClusterIPNone || len(ports) == 0 {
		return
	}
	shout := func(s string) string { return strings.ToUpper(strings.ReplaceAll(s, "-", "_")) }
	prefix := shout(service.Name)
	e[prefix+"_SERVICE_HOST"] = host
	for i, port := range ports {
		number, protocol := strconv.Itoa(int(port.Port)), strings.ToLower(string(port.Protocol))
		url := protocol + "://" + net.JoinHostPort(host, number)
		if i == 0 {
			e[prefix+"_SERVICE_PORT"], e[prefix+"_PORT"] = number, url
		}
		if port.Name != "" {
			e[prefix+"_SERVICE_PORT_"+shout(port.Name)] = number
		}
		link := fmt.Sprintf("%s_PORT_%s_%s", prefix, number, port.Protocol)
		e[link], e[link+"_PROTO"], e[link+"_PORT"], e[link+"_ADDR"] = url, protocol, number, host
	}
}

// LinkAPI adds the variables that tell a program where the API server is.
func (e Environment) LinkAPI(address netip.AddrPort) {
	e.Link(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "kubernetes"},
		Spec: corev1.ServiceSpec{
			ClusterIP: address.Addr().String(),
			Ports:     []corev1.ServicePort{{Name: "https", Protocol: corev1.ProtocolTCP, Port: int32(address.Port())}},
		},
	})
}
