package controlplane

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// Object is a typed object, complete with its UID.
type Object interface {
	metav1.Object
	runtime.Object
}

// Put writes an Endpoints or an EndpointSlice, which must have its kind set, straight
// to etcd: the API server's validation refuses loopback addresses in them.
func (p *Plane) Put(ctx context.Context, object Object) error {
	key, err := keyOf(object)
	if err != nil {
		return err
	}
	return p.write(ctx, key, object)
}

func (p *Plane) write(ctx context.Context, key string, object Object) error {
	value, err := json.Marshal(object)
	if err != nil {
		return err
	}
	_, err = p.commit(ctx, nil, put(key, value))
	return err
}

func put(key string, value []byte) *etcdserverpb.RequestOp {
	return &etcdserverpb.RequestOp{Request: &etcdserverpb.RequestOp_RequestPut{RequestPut: &etcdserverpb.PutRequest{Key: []byte(key), Value: value}}}
}

var errExists = errors.New("it exists already")

// create writes objects of the core group, by their keys in the registry, in one
// revision, which it returns. It writes none if any exists.
func (p *Plane) create(ctx context.Context, objects map[string]Object) (int64, error) {
	var absent []*etcdserverpb.Compare
	var puts []*etcdserverpb.RequestOp
	for key, object := range objects {
		value, err := runtime.Encode(scheme.Codecs.LegacyCodec(corev1.SchemeGroupVersion), object)
		if err != nil {
			return 0, err
		}
		absent = append(absent, &etcdserverpb.Compare{
			Key: []byte(registry + key), Target: etcdserverpb.Compare_CREATE, TargetUnion: &etcdserverpb.Compare_CreateRevision{},
		})
		puts = append(puts, put(registry+key, value))
	}
	return p.commit(ctx, absent, puts...)
}

// Remove undoes Put. An object that is gone already is no error.
func (p *Plane) Remove(ctx context.Context, object Object) error {
	key, err := keyOf(object)
	if err != nil {
		return err
	}
	return p.erase(ctx, []string{key})
}

func keyOf(object Object) (string, error) {
	name := object.GetNamespace() + "/" + object.GetName()
	switch kind := object.GetObjectKind().GroupVersionKind().Kind; kind {
	case "Endpoints":
		return registry + "services/endpoints/" + name, nil
	case "EndpointSlice":
		return registry + "endpointslices/" + name, nil
	default:
		return "", fmt.Errorf("%s is of the kind %q, which must be written through the API server", name, kind)
	}
}

// erase deletes keys in one revision.
func (p *Plane) erase(ctx context.Context, keys []string) error {
	var deletions []*etcdserverpb.RequestOp
	for _, key := range keys {
		deletions = append(deletions, &etcdserverpb.RequestOp{Request: &etcdserverpb.RequestOp_RequestDeleteRange{
			RequestDeleteRange: &etcdserverpb.DeleteRangeRequest{Key: []byte(key)},
		}})
	}
	_, err := p.commit(ctx, nil, deletions...)
	return err
}

func (p *Plane) commit(ctx context.Context, absent []*etcdserverpb.Compare, writes ...*etcdserverpb.RequestOp) (revision int64, err error) {
	if err := p.Err(); err != nil {
		return 0, err
	}
	// A write that etcd crashes on is never answered.
	ctx, cancel := p.bound(ctx)
	defer cancel()
	response, err := p.etcd.member.Server.Txn(ctx, &etcdserverpb.TxnRequest{Compare: absent, Success: writes})
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	if !response.Succeeded {
		return 0, errExists
	}
	return response.Header.Revision, nil
}
