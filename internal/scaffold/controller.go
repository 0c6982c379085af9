package scaffold

import (
	"maps"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// controller is an entry of `controllers`. Its paths are relative to the project.
type controller struct {
	Name, Workload string
	// Main is a Go package. Without one, Program runs the project, or else the workload's image does.
	Main, Program        string
	Subcommand, Args     []string
	Env                  map[string]string
	Metrics, WebhookPort string
	// These are for a project that has no installation.
	Deployment                string
	Roles                     []string
	ServesWebhooks, InCluster bool

	code code
}

// controllerOf runs a container's program from source, as its image would have started it.
func (p *project) controllerOf(name string, container corev1.Container, r *remarks) *controller {
	c := &controller{Name: name, Program: p.sdkProgram(), Metrics: metricsOf(container), Env: map[string]string{}, code: sdkCode}
	if c.Program != "" {
		r.notef("%s runs this project, and must be on PATH", c.Program)
		return c
	}
	c.code, _ = p.mainOf(container)
	if c.Main = c.code.main; c.Main == "" {
		r.notef("the project has no Go main package, so the set-up runs the image %s; to run it from source, give controller %s a `command`", container.Image, name)
		return c
	}
	image, _ := p.stageOf(c.code)
	switch {
	case len(container.Command) == 0:
		words := image.entrypoint
		if len(container.Args) == 0 {
			words = slices.Concat(words, image.cmd)
		}
		for _, word := range words[min(1, len(words)):] {
			c.Subcommand = append(c.Subcommand, literal(word))
		}
	case slices.Contains([]string{"sh", "bash", "ash"}, path.Base(container.Command[0])):
		r.notef("a shell starts the program in container %s: give controller %s the `args` that the script passes to it", container.Name, name)
	}
	maps.Copy(c.Env, image.env)
	for _, variable := range container.Env {
		delete(c.Env, variable.Name)
	}
	return c
}

// The names that the usual scaffolds give to flags.
var (
	metricsFlags  = []string{"metrics-bind-address", "metrics-addr", "metrics-address"}
	healthFlags   = []string{"health-probe-bind-address", "health-probe-addr", "health-addr", "probe-addr"}
	electionFlags = []string{"leader-elect", "enable-leader-election", "leader-election"}
	certFlags     = []string{"webhook-cert-path", "webhook-cert-dir", "cert-dir"}
)

// metricsOf gives the port on which a container says that it serves metrics, or "".
func metricsOf(container corev1.Container) string {
	for _, arg := range slices.Concat(container.Command, container.Args) {
		if name, address, _ := strings.Cut(arg, "="); slices.Contains(metricsFlags, strings.TrimLeft(name, "-")) {
			_, port, _ := net.SplitHostPort(address)
			if number, _ := strconv.Atoi(port); number == 0 {
				return ""
			}
			return "127.0.0.1:" + port
		}
	}
	for _, port := range container.Ports {
		if strings.Contains(port.Name, "metrics") {
			return "127.0.0.1:" + strconv.Itoa(int(port.ContainerPort))
		}
	}
	return ""
}

// outsidePod sets the flags with which the program does without a pod's files and ports.
func (c *controller) outsidePod(webhooks bool) {
	set := func(value string, names ...string) bool {
		name := c.code.flag(names...)
		if name != "" {
			c.Args = append(c.Args, "--"+name+"="+value)
		}
		return name != ""
	}
	if address := "127.0.0.1:${{ port('metrics') }}"; set(address, metricsFlags...) {
		c.Metrics = address
	}
	set("127.0.0.1:${{ port('health') }}", healthFlags...)
	if c.Workload+c.Deployment != "" || c.code.flags[c.code.flag(electionFlags...)] == "true" {
		set("false", electionFlags...)
	}
	if webhooks {
		set("${{ certDir }}", certFlags...)
		if port := "${{ port('webhook') }}"; set(port, "webhook-port") {
			c.WebhookPort = port
		}
	}
}
