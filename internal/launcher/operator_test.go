package launcher_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/seatrial/seatrial/internal/launcher"
)

// operatorWord, as the first argument, makes the test binary the operator.
const operatorWord = "be-the-operator"

// operator answers each ConfigMap with a Secret of the same name that holds the
// number of its replica. It runs as a process and as a func.
type operator struct {
	launcher.Replica
	client kubernetes.Interface
}

func operatorMain() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		// As in client-go's examples, which take no notice of KUBECONFIG.
		config, err = clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	}
	if err != nil {
		return err
	}
	config.QPS = -1
	index, _ := strconv.Atoi(os.Getenv("SEATRIAL_REPLICA"))
	return runOperator(ctx, launcher.Replica{
		Index: index, Config: config, Namespace: os.Getenv("SEATRIAL_NAMESPACE"), Args: os.Args[2:], Log: os.Stderr,
		CertDir: filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs"),
	})
}

func runOperator(ctx context.Context, replica launcher.Replica) error {
	flags := flag.NewFlagSet("operator", flag.ContinueOnError)
	flags.SetOutput(replica.Log)
	lease := flags.Duration("lease", 0, "elect a leader, with a lease of this length")
	lockIn := flags.String("lock-in", "", "take a lock in an annotation of this resource, as older clients do, or fail")
	plain := flags.String("plain", "", "serve HTTP at this address")
	secure := flags.String("secure", "", "serve HTTPS at this address, and metrics only to those who may read them")
	if err := flags.Parse(replica.Args); err != nil {
		return err
	}
	o := operator{Replica: replica, client: kubernetes.NewForConfigOrDie(replica.Config)}
	for _, address := range []*string{plain, secure} {
		if *address == "" {
			continue
		}
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return err
		}
		fmt.Fprintln(o.Log, "listening on", listener.Addr())
		server := &http.Server{Handler: o.handler()}
		defer listener.Close()
		defer server.Close()
		if address == secure {
			go server.ServeTLS(listener, filepath.Join(o.CertDir, "tls.crt"), filepath.Join(o.CertDir, "tls.key")) //nolint:errcheck // It ends with Close.
		} else {
			go server.Serve(listener) //nolint:errcheck // It ends with Close.
		}
	}
	if *lockIn != "" {
		if err := o.takeAnnotatedLock(ctx, *lockIn); err != nil {
			return err
		}
	}
	if *lease == 0 {
		o.work(ctx)
		return nil
	}
	leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: "lock"}, Client: o.client.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: rand.Text()},
		},
		LeaseDuration: *lease, RenewDeadline: *lease * 2 / 3, RetryPeriod: 100 * time.Millisecond, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: o.work, OnStoppedLeading: func() {}},
	})
	if ctx.Err() == nil {
		return errors.New("leader election lost")
	}
	return nil
}

func (o operator) work(ctx context.Context) {
	factory := informers.NewSharedInformerFactory(o.client, 0)
	defer factory.Shutdown()
	_, _ = factory.Core().V1().ConfigMaps().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		in := object.(*corev1.ConfigMap)
		if in.Name == "kube-root-ca.crt" {
			return
		}
		out := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: in.Name}, StringData: map[string]string{"by": strconv.Itoa(o.Index)}}
		_, err := o.client.CoreV1().Secrets(in.Namespace).Create(ctx, out, metav1.CreateOptions{})
		fmt.Fprintln(o.Log, "answered", in.Name, err)
	}})
	factory.Start(ctx.Done())
	<-ctx.Done()
}

func (o operator) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		if r.TLS != nil && !o.mayReadMetrics(r) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, "replica{namespace=%q} %d\n", o.Namespace, o.Index)
	})
	mux.HandleFunc("/validate", admit(func(request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		if request.Name == "bad" {
			response.Allowed, response.Result = false, &metav1.Status{Message: "refused by " + o.Namespace}
		}
	}))
	mux.HandleFunc("/mutate", admit(func(_ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch = fmt.Appendf(nil, `[{"op": "add", "path": "/data", "value": {"by": %q}}]`, o.Namespace)
	}))
	mux.HandleFunc("/convert", convert)
	return mux
}

// mayReadMetrics does as controller-runtime's metrics filter.
func (o operator) mayReadMetrics(r *http.Request) bool {
	token := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")}}
	token, err := o.client.AuthenticationV1().TokenReviews().Create(r.Context(), token, metav1.CreateOptions{})
	if err != nil || !token.Status.Authenticated {
		return false
	}
	access, err := o.client.AuthorizationV1().SubjectAccessReviews().Create(r.Context(), &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: token.Status.User.Username, NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: r.URL.Path, Verb: "get"},
		},
	}, metav1.CreateOptions{})
	return err == nil && access.Status.Allowed
}

func admit(judge func(*admissionv1.AdmissionRequest, *admissionv1.AdmissionResponse)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			judge(review.Request, review.Response)
			_ = json.NewEncoder(w).Encode(review)
		}
	}
}

// convert notes in each object the version that it was converted to.
func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(raw.Raw)
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		object.Object["convertedTo"] = review.Request.DesiredAPIVersion
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

// takeAnnotatedLock fails where a client would wait for the holder's time to run out.
func (o operator) takeAnnotatedLock(ctx context.Context, resource string) error {
	const annotation = resourcelock.LeaderElectionRecordAnnotationKey
	client := o.client.CoreV1().RESTClient()
	held := fmt.Appendf(nil, `{"metadata":{"name":"lock","annotations":{%q:%q}}}`, annotation, `{"holderIdentity":"taken"}`)
	text, err := client.Get().Namespace(o.Namespace).Resource(resource).Name("lock").DoRaw(ctx)
	write := client.Put().Name("lock")
	if err != nil {
		write = client.Post()
	} else if strings.Contains(string(text), "taken") {
		return errors.New("the lock is held")
	}
	return write.Namespace(o.Namespace).Resource(resource).SetHeader("Content-Type", "application/json").Body(held).Do(ctx).Error()
}
