package scaffold

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// isCalled reports whether a main package is built into a program of that name.
func (p *project) isCalled(c code, program string) bool {
	return program == path.Base(c.main) || c.main == "." && program == p.name() || slices.Contains(p.builds, build{program, c.main})
}

// names reports whether a container's command or image names a main package.
func (p *project) names(container corev1.Container, c code) (byCommand, byImage bool) {
	if imported, ko := strings.CutPrefix(container.Image, "ko://"); ko {
		return p.packageDir(imported) == c.main, false
	}
	image := path.Base(container.Image)
	if at := strings.IndexAny(image, ":@"); at >= 0 {
		image = image[:at]
	}
	return len(container.Command) > 0 && p.isCalled(c, path.Base(container.Command[0])),
		p.isCalled(c, image) || strings.HasSuffix(image, "-"+path.Base(c.main))
}

// stageOf returns the Dockerfile stage that runs a main package; an empty one if there is none.
func (p *project) stageOf(c code) (stage, bool) {
	at := slices.IndexFunc(p.stages, func(s stage) bool { return p.isCalled(c, s.program()) })
	if at < 0 {
		return stage{}, false
	}
	return p.stages[at], true
}

// mainOf returns the package that a container runs, and whether the container itself says so. It has no directory if the project has no program.
func (p *project) mainOf(container corev1.Container) (main code, named bool) {
	mains := slices.Clone(p.mains)
	firstBy(mains, func(c code) []int {
		byCommand, byImage := p.names(container, c)
		_, inImage := p.stageOf(c)
		// An image may bear the project's name, and so may its command-line tool.
		return []int{unless(byCommand), unless(rank(c.main+"/") < auxiliary), unless(byImage && (c.controls() || inImage || c.main != ".")), unless(c.controls()), unless(inImage)}
	})
	if len(mains) == 0 {
		return code{}, false
	}
	byCommand, byImage := p.names(container, mains[0])
	return mains[0], byCommand || byImage
}

// sdkProgram names the operator-sdk program that runs a project of charts or playbooks, or is "".
func (p *project) sdkProgram() string {
	watches := p.text("watches.yaml")
	switch {
	case watches == "" || slices.ContainsFunc(p.mains, code.controls):
		return ""
	case strings.Contains(watches, "chart:"):
		return "helm-operator"
	}
	return "ansible-operator"
}

// sdkCode stands for the code of those programs.
var sdkCode = code{flags: map[string]string{"metrics-bind-address": "", "health-probe-bind-address": "", "leader-elect": ""}}
