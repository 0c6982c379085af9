package runner_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/seatrial/seatrial/internal/launcher"
)

// copier keeps a Secret that is annotated with the data of each ConfigMap that is labelled copy=true.
// With the argument --restless it rewrites the Secret for ever, and with --signed it adds an annotation.
func copier(ctx context.Context, replica launcher.Replica) error {
	client, err := kubernetes.NewForConfig(replica.Config)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = "copy=true" }))
	defer factory.Shutdown()
	maps := factory.Core().V1().ConfigMaps()
	queue := workqueue.NewTypedDelayingQueue[string]()
	defer context.AfterFunc(ctx, queue.ShutDown)()
	enqueue := func(object any) { queue.Add(object.(*corev1.ConfigMap).Name) }
	if _, err := maps.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }}); err != nil {
		return err
	}
	factory.Start(ctx.Done())

	restless := slices.Contains(replica.Args, "--restless")
	for pass := 0; ; pass++ {
		name, ended := queue.Get()
		if ended {
			return nil
		}
		if source, err := maps.Lister().ConfigMaps(replica.Namespace).Get(name); err == nil {
			secret := corev1apply.Secret(name, replica.Namespace).WithAnnotations(source.Data)
			if slices.Contains(replica.Args, "--signed") {
				secret.WithAnnotations(map[string]string{"signed": "old"})
			}
			if restless {
				secret.WithAnnotations(map[string]string{"pass": strconv.Itoa(pass)})
			}
			_, err := client.CoreV1().Secrets(replica.Namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "copier"})
			if err == nil {
				fmt.Fprintln(replica.Log, "copied", name)
			}
			if err != nil || restless {
				queue.AddAfter(name, 5*time.Millisecond)
			}
		}
		queue.Done(name)
	}
}
