package controlplane

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is an Endpoints or an EndpointSlice, complete with its kind and UID.
type Object interface {
	metav1.Object
	runtime.Object
}

// Put writes an object straight to etcd, past the API server's validation, which
// refuses loopback addresses in these kinds.
func (p *Plane) Put(ctx context.Context, object Object) error {
	key, err := keyOf(object)
	if err != nil {
		return err
	}
	value, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return p.commit(ctx, &etcdserverpb.RequestOp{Request: &etcdserverpb.RequestOp_RequestPut{
		RequestPut: &etcdserverpb.PutRequest{Key: []byte(key), Value: value},
	}})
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
	return p.commit(ctx, deletions...)
}

func (p *Plane) commit(ctx context.Context, writes ...*etcdserverpb.RequestOp) error {
	if err := p.Err(); err != nil {
		return err
	}
	// A write that etcd crashes on is never answered.
	ctx, cancel := p.bound(ctx)
	defer cancel()
	if _, err := p.etcd.member.Server.Txn(ctx, &etcdserverpb.TxnRequest{Success: writes}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}
