package controlplane

import (
	"context"
	"strings"
	"sync"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// progressRequester spares consistent lists a wait of up to 100 ms. For each, the API server
// reads the resource's own key to learn etcd's revision, and waits until the watch
// that feeds its cache has reported as much. It asks for such a report only ten
// times a second; the progressRequester asks on its behalf as soon as the key has been read.
type progressRequester struct {
	// watches holds each watched resource's *progressStream, by its key without the final slash.
	watches sync.Map
}

func (p *progressRequester) afterRead(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	response, err := handle(ctx, request)
	if read, ok := request.(*etcdserverpb.RangeRequest); ok && len(read.RangeEnd) == 0 {
		if stream, watched := p.watches.Load(resourceKey(read.Key)); watched {
			nudge(stream.(*progressStream).prompts)
		}
	}
	return response, err
}

func resourceKey(key []byte) string { return strings.TrimSuffix(string(key), "/") }

func (p *progressRequester) aroundStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if info.FullMethod != etcdserverpb.Watch_Watch_FullMethodName {
		return handle(server, stream)
	}
	prompted := &progressStream{ServerStream: stream, requests: make(chan *etcdserverpb.WatchRequest), prompts: make(chan struct{}, 1)}
	// This ends with the stream, which gRPC closes when the handler returns.
	go p.receive(prompted)
	return handle(server, prompted)
}

func (p *progressRequester) receive(stream *progressStream) {
	defer close(stream.requests)
	for {
		request := &etcdserverpb.WatchRequest{}
		if stream.err = stream.ServerStream.RecvMsg(request); stream.err != nil {
			return
		}
		// Only the caches ask to be notified of progress.
		if created := request.GetCreateRequest(); created.GetProgressNotify() {
			key := resourceKey(created.Key)
			p.watches.Store(key, stream)
			defer p.watches.CompareAndDelete(key, stream)
		}
		select {
		case stream.requests <- request:
		case <-stream.Context().Done():
			stream.err = stream.Context().Err()
			return
		}
	}
}

// progressStream is a client's stream of watch requests, with requests for progress put in.
type progressStream struct {
	grpc.ServerStream
	prompts chan struct{}
	// requests is closed once err is set.
	requests chan *etcdserverpb.WatchRequest
	err      error
}

func (s *progressStream) RecvMsg(into any) error {
	var request *etcdserverpb.WatchRequest
	select {
	case request = <-s.requests:
		if request == nil {
			return s.err
		}
	case <-s.prompts:
		request = &etcdserverpb.WatchRequest{RequestUnion: &etcdserverpb.WatchRequest_ProgressRequest{ProgressRequest: &etcdserverpb.WatchProgressRequest{}}}
	}
	proto.Merge(into.(*etcdserverpb.WatchRequest), request)
	return nil
}
