package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

func (p *PodRule) keys() []key {
	return slices.Concat(p.choiceKeys(), p.stubKeys(), p.processKeys())
}

func (p *PodRule) choiceKeys() []key {
	return []key{
		glob.key("image", &p.Image, "Chooses containers by their image."),
		glob.key("container", &p.Container, "Chooses containers by their name."),
		glob.key("pod", &p.Pod, "Chooses containers by their pod's name."),
		selector.key("labels", &p.Labels, "Chooses containers by their pod's labels."),
		textThat("kind", nil).key("owner", &p.Owner, "Chooses containers by the kind of their pod's owner, such as `Job`."),
		oneOf("stub", "process", "mysql", "container").key("runtime", &p.Runtime, "What runs in their place. With `container`, each runs from its image. The default is `process` for a rule with `command`, and otherwise `stub`."),
	}
}

func (p *PodRule) stubKeys() []key {
	return []key{
		duration.key("readyAfter", &p.ReadyAfter, "How long the stub takes to become ready."),
		duration.key("stopAfter", &p.StopAfter, "How long the stub takes to stop."),
		boolean.key("neverReady", &p.NeverReady, "The stub runs, and never becomes ready."),
		optional(exitCode).key("exitCode", &p.ExitCode, "The stub exits, with this status."),
		boolean.key("oomKilled", &p.OOMKilled, "The stub exits as a container that is over its memory limit does: with 137, and the reason `OOMKilled`."),
		boolean.key("pullFails", &p.PullFails, "The stub never starts, as if its image could not be pulled: `ErrImagePull`, then `ImagePullBackOff`."),
		listOf("list of answers", recordOf("an exec answer", (*StubExec).keys)).key("exec", &p.Exec, "What the stub answers to `kubectl exec` and its like."),
		listOf("list of answers", recordOf("an http answer", (*StubHTTP).keys)).key("http", &p.HTTP, "What the stub answers to HTTP requests."),
	}
}

func (p *PodRule) processKeys() []key {
	return []key{
		program.key("command", &p.Command, "The program on this machine that runs for the container, with its arguments."),
		dirKey(&p.Dir),
	}
}

func (e *StubExec) keys() []key {
	matches := convert(pattern, func(compiled *regexp.Regexp) string {
		if compiled == nil {
			return ""
		}
		return compiled.String()
	})
	return []key{
		matches.key("matches", &e.Matches, "Chooses commands, whose words are joined by spaces. The default is any."),
		anyText.key("stdout", &e.Stdout, "What the command prints."),
		exitCode.key("exitCode", &e.ExitCode, "The status with which it exits.").or("0"),
	}
}

// responseBody takes a map or a list for its JSON.
var responseBody = form[string]{
	noun: "text, or a value to send as JSON", schema: &schema{Type: []string{"string", "number", "boolean", "array", "object"}}, unexpanded: anyText.unexpanded,
	read: func(r *reader, n *yamlfile.Node) string {
		if n.Kind == yamlfile.Map || n.Kind == yamlfile.List {
			return expr.Text(r.value(r.expandAll(n)))
		}
		return anyText.read(r, n)
	},
}

func (h *StubHTTP) keys() []key {
	urlPath := textThat("text", func(r *reader, n *yamlfile.Node, text string) {
		if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "*") {
			r.want(n, `a path that begins with "/"`)
		}
	})
	return []key{
		portNumber.key("port", &h.Port, "Chooses requests by port. The default is any of the container's."),
		urlPath.key("path", &h.Path, "Chooses requests by path. The default is any."),
		integer(200, 599).key("status", &h.Status, "The status of the answer.").or("200"),
		responseBody.key("body", &h.Body, "The body of the answer."),
		someText.key("tlsSecret", &h.TLSSecret, "Serves HTTPS, with the certificate and key in this Secret."),
	}
}

var podRule = form[PodRule]{
	noun: "rule", schema: objectSchema(new(PodRule).keys()),
	read: func(r *reader, n *yamlfile.Node) PodRule {
		rule := PodRule{Position: n.Position, Runtime: "stub"}
		if n.Get("command") != nil {
			rule.Runtime = "process"
		}
		if !r.fill(n, "a pod rule", rule.keys()) || expr.HasTemplate(rule.Runtime) {
			return rule
		}
		for runtime, keys := range map[string][]key{"stub": rule.stubKeys(), "process": rule.processKeys()} {
			for _, k := range keys {
				if runtime != rule.Runtime && n.Get(k.name) != nil {
					r.failf(keyOf(n, k.name), "%q does not go with the %s runtime: it is an option of %s", k.name, rule.Runtime, runtime)
				}
			}
		}
		if rule.OOMKilled && n.Get("exitCode") != nil {
			r.failf(keyOf(n, "exitCode"), `"exitCode" does not go with "oomKilled", which exits with 137`)
		}
		if rule.Runtime == "process" {
			rule.Dir = r.workingDirectory(rule.Dir, n)
			anchor(rule.Command, rule.Dir)
			r.need(Input{Command: rule.Command, Dir: rule.Dir})
		}
		return rule
	},
}
