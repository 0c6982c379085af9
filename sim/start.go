package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/inline"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Start gives a cluster with the options' CRDs installed and their controllers
// running. It lasts until [Env.Stop], which the caller must call; ctx only
// bounds the start.
func Start(ctx context.Context, options Options) (*Env, error) {
	h, err := options.harness()
	if err != nil {
		return nil, err
	}
	s, err := options.scenario(inline.Caller())
	if err != nil {
		return nil, err
	}
	if !options.Shared {
		s.Isolated, h.options.Namespace = true, metav1.NamespaceDefault
	}

	lifetime, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	started := context.AfterFunc(ctx, func() { interrupt(context.Cause(ctx)) })
	env := &Env{harness: h, scenario: s, run: h.pool.Open(lifetime, s, h.options)}
	env.finish = sync.OnceValue(env.run.Finish)
	if len(s.Steps) > 0 {
		env.run.DoSteps()
	}
	started()
	if env.run.Err() != nil {
		return nil, env.Stop()
	}
	if err := env.connect(); err != nil {
		interrupt(err)
		return nil, env.Stop()
	}
	return env, nil
}

func (e *Env) connect() (err error) {
	if e.config, err = e.run.Config(); err != nil {
		return err
	}
	e.client, err = client.New(e.Config(), client.Options{Scheme: scheme.Scheme})
	return err
}

// scenario makes of the options the scenario that Start begins with.
func (o Options) scenario(at source.Position) (*scenario.Scenario, error) {
	text := inline.Dedent(o.YAML)
	if o.Setup != "" {
		path, err := json.Marshal(o.Setup)
		if err != nil {
			return nil, err
		}
		text = fmt.Sprintf("%s\nextends: %s\n", text, path)
	}
	if strings.TrimSpace(o.YAML) == "" {
		text = strings.TrimSpace(text)
	}
	scenarios, err := scenario.Parse([]byte(text), at, scenario.Options{Set: o.Set, Tools: o.programs()})
	if err != nil {
		return nil, err
	}
	if len(scenarios) != 1 {
		return nil, at.Errorf("the options make %d scenarios, and Start takes one; choose a value of the matrix with Set", len(scenarios))
	}
	s := scenarios[0]
	for _, path := range o.CRDs {
		s.CRDs = append(s.CRDs, scenario.Path{Path: path, Position: at})
	}
	declared := slices.Clone(s.Controllers)
	for _, version := range s.Versions {
		declared = append(declared, s.At(version.Name).Controllers...)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Funcs)) {
		if !slices.ContainsFunc(declared, func(c scenario.NamedController) bool { return c.Name == name || c.Spec.Preview().Func == name }) {
			spec := scenario.Controller{Func: name, Replicas: 1, Autostart: true, Restart: true}
			s.Controllers = append(s.Controllers, scenario.NamedController{Name: name, Spec: scenario.Fixed(spec, at)})
		}
	}
	return s, nil
}
