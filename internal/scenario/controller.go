package scenario

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

var (
	// hostKeys give a controller a program of this machine, which has a working directory.
	hostKeys = []string{"command", "go", "func"}
	// launchKeys are all the ways to give its program. With none, it runs its Deployment's image.
	launchKeys = append(slices.Clone(hostKeys), "image")
)

func (c *Controller) keys() []key {
	return []key{
		program.key("command", &c.Command, "The program and its arguments. A bare name is looked for beside `seatrial`, then on `PATH`."),
		optionalPath(mainPackage).key("go", &c.Go, "A Go main package, by its directory or import path. It is built once."),
		someText.key("func", &c.Func, "The name of a function that a Go test has registered. It runs in the test's process."),
		imageName.key("image", &c.Image, "An image, from which it runs in a container."),
		listOf("list of text", anyText).key("subcommand", &c.Subcommand, "Words that come before all arguments, also the workload's: what the image's `ENTRYPOINT` has after the program."),
		listOf("list of text", anyText).key("args", &c.Args, "More arguments."),
		textMap.key("env", &c.Env, "More environment variables."),
		dirKey(&c.Dir),
		integer(1, 64).key("replicas", &c.Replicas, "How many copies run, each behind its own proxy.").or("1"),
		optional(workload).key("workload", &c.Workload, "The Deployment, StatefulSet or DaemonSet in `install` that it [runs as](installing.md#the-workload), which gives its arguments, environment, pod, rights and webhooks. With none of `command`, `go`, `func` and `image`, it runs the workload's image."),
		listOf(pathsOrCharts, manifestPath()).key("rbac", &c.RBAC, "Files of roles. The controller then has these rights and no others, but those of its `workload`."),
		metricsAddress.key("metrics", &c.Metrics, "Where it serves Prometheus metrics, for `metric` steps."),
		webhook.key("webhook", &c.Webhook, "Says that it serves the scenario's `webhooks`. Steps wait until it answers."),
		boolean.key("inCluster", &c.InCluster, "Makes it believe that it runs in a pod: it has the service account's files and a Pod of its own, and Service names resolve. This needs Linux with unprivileged user namespaces."),
		optionalPath(manifestPath()).key("deployment", &c.Deployment, "The manifest that deploys it, which then supplies its arguments, environment and pod. With none of `command`, `go`, `func` and `image`, it runs the image that its Deployment names."),
		duration.key("resync", &c.Resync, "Its longest timer. Default waits, and the quiet period of exploration, grow by this much."),
		boolean.key("autostart", &c.Autostart, "With `false`, it waits for a `start` step.").or("true"),
		boolean.key("restart", &c.Restart, "It comes back after an injected crash. A sole replica's leases are then expired, so that it need not wait for them.").or("true"),
		boolean.key("mayExit", &c.MayExit, "It is restarted if it exits by itself. Otherwise that fails the run."),
	}
}

var importPath = regexp.MustCompile(`^[\w-]+(\.[\w-]+)+/`)

// isImportPath tells example.com/operator/cmd from a directory.
func isImportPath(n *yamlfile.Node) bool {
	_, err := os.Stat(locate(n.Position, n.Text))
	return err != nil && importPath.MatchString(n.Text)
}

var mainPackage = form[Path]{
	noun: "path", schema: pathSchema, paths: true,
	read: func(r *reader, n *yamlfile.Node) Path {
		if isImportPath(n) {
			return Path{Path: n.Text, Position: n.Position}
		}
		path, _ := r.existing(n)
		return Path{Path: r.absolute(n, path), Position: n.Position}
	},
}

var metricsAddress = form[string]{
	noun: "address, URL or port", schema: scalarSchema, unexpanded: anyText.unexpanded,
	read: func(r *reader, n *yamlfile.Node) string {
		if n.Kind == yamlfile.Number {
			portNumber.read(r, n)
			return "127.0.0.1:" + n.Text
		}
		return someText.read(r, n)
	},
}

func (w *Webhook) keys() []key {
	return []key{
		portNumber.key("port", &w.Port, "The port on which it listens.").or("9443"),
		someText.key("certName", &w.CertName, "The name of the certificate's file in `certDir`.").or("tls.crt"),
		someText.key("keyName", &w.KeyName, "The name of the key's file in `certDir`.").or("tls.key"),
	}
}

// webhook takes true for all the defaults.
var webhook = form[*Webhook]{
	noun: "map, or `true`", schema: &schema{AnyOf: []*schema{objectSchema(new(Webhook).keys()), boolean.schema}},
	read: func(r *reader, n *yamlfile.Node) *Webhook {
		if serves, ok := yamlfile.OldBool(n.Text); ok && !serves {
			return nil
		} else if ok {
			n = &yamlfile.Node{Position: n.Position, Kind: yamlfile.Map}
		}
		w := new(Webhook)
		r.fill(n, "webhook", w.keys())
		return w
	},
}

var controller = form[Controller]{
	schema: emptyAllowed(new(Controller).keys()),
	read: func(r *reader, n *yamlfile.Node) Controller {
		var c Controller
		keys := c.keys()
		n = withoutNulls(n, keys)
		sound := r.fill(n, "a controller", keys)
		r.exclude(n, "workload", "deployment", "the workload is its deployment")
		const noDir = "a container's working directory comes from its image or its Deployment"
		switch given := present(n, launchKeys); {
		case len(given) > 1:
			r.exclude(n, given[0], given[1], "a controller has one of "+phrase.List(launchKeys, "and"))
		case n.Get("image") != nil:
			r.exclude(n, "image", "dir", noDir)
		case len(given) == 1:
			c.Dir = r.workingDirectory(c.Dir, n.Get(given[0]))
			anchor(c.Command, c.Dir)
			r.moveProgram(&c, n.Get(given[0]))
			r.need(c.input())
		case !sound:
			// The key that gives the program may be the one that is mistyped.
		case r.outline != nil && r.outline.open:
			// A file that extends this one may give the program.
		case n.Get("deployment") == nil && n.Get("workload") == nil:
			r.report(n.Position.Errorf("a controller needs one of %s, or a workload or deployment that names its image", phrase.List(launchKeys, "and")))
		case n.Get("dir") != nil:
			r.report(keyOf(n, "dir").Position.Errorf(`"dir" needs one of %s: %s`, phrase.List(hostKeys, "and"), noDir))
		}
		return c
	},
}

func (c *Controller) input() Input {
	if c.Go != nil {
		return Input{Package: c.Go.Path, Dir: c.Dir}
	}
	return Input{Command: slices.Concat(c.Command, c.Args), Dir: c.Dir, Controller: len(c.Command) > 0}
}

var controllerName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

var controllers = form[[]NamedController]{
	noun: "map of controllers", verbatim: true,
	schema: &schema{Type: []string{"object"}, AdditionalProperties: &schema{AnyOf: []*schema{controller.schema, templateSchema, nullSchema}}},
	read: func(r *reader, n *yamlfile.Node) []NamedController {
		if n.Kind != yamlfile.Map {
			r.want(n, "a map from each controller's name to how it runs")
			// Steps that name a controller are not at fault.
			r.outline.open = true
			return nil
		}
		r.scope.Port, r.outline.names["certDir"] = notYet{}.port, true
		defer func() {
			r.scope.Port = nil
			delete(r.outline.names, "certDir")
		}()
		var all []NamedController
		for _, f := range n.Fields {
			name := f.Key.Text
			switch {
			case !controllerName.MatchString(name):
				r.want(f.Key, "a name of letters, digits, '-', '_' and '.'")
			case slices.Contains(launchKeys, name) && f.Value.Kind != yamlfile.Map && !pending(f.Value):
				r.failf(f.Key, "%q belongs under a controller's name, as in `operator: {%[1]s: ...}`", name)
			default:
				spec := lazy(r, f.Value, controller)
				r.outline.controllers[name] = spec.preview.Replicas
				all = append(all, NamedController{Name: name, Spec: spec})
			}
		}
		slices.SortFunc(all, func(a, b NamedController) int { return strings.Compare(a.Name, b.Name) })
		return all
	},
}
