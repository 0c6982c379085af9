package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// maxSocketPath is what macOS allows, which is less than Linux does.
const maxSocketPath = 103

func init() {
	// etcd allocates two segments of its log at once, 64 MB each, and scratch directories are in memory.
	wal.SegmentSizeBytes = 4 << 20
}

// etcd is a single member that keeps nothing across a restart.
type etcd struct {
	dir             string
	listener        net.Listener
	removeSocketDir func() error
	member          *embed.Etcd
	rpc             *grpc.Server
	compacted       atomic.Int64
	// crashed is closed if etcd meets an error for which it would end its process.
	crashed  chan struct{}
	crashing atomic.Bool
}

// listenForEtcd opens the socket, on which callers wait until serve is called.
func listenForEtcd(dir string) (_ *etcd, err error) {
	const socket = "etcd.sock"
	e := &etcd{dir: filepath.Join(dir, "etcd"), removeSocketDir: func() error { return nil }, crashed: make(chan struct{})}
	if len(filepath.Join(dir, socket)) > maxSocketPath {
		if dir, e.removeSocketDir, err = proc.SocketScratch(); err != nil {
			return nil, err
		}
	}
	if e.listener, err = net.Listen("unix", filepath.Join(dir, socket)); err != nil {
		return nil, errors.Join(fmt.Errorf("listen for etcd: %w", err), e.removeSocketDir())
	}
	return e, nil
}

func (e *etcd) endpoint() string { return "unix://" + e.listener.Addr().String() }

func (e *etcd) start(ctx context.Context, died func(error)) error {
	config := embed.NewConfig()
	config.Dir = e.dir
	config.ListenPeerUrls, config.ListenClientUrls = nil, nil
	config.UnsafeNoFsync = true
	config.TickMs, config.ElectionMs = 20, 100
	config.SnapshotCount, config.SnapshotCatchUpEntries = 1000, 10
	config.MaxSnapFiles, config.MaxWalFiles = 1, 1
	hook := crashHook(func(cause error) {
		if !e.crashing.Swap(true) {
			died(cause)
			close(e.crashed)
		}
	})
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop().WithOptions(zap.WithFatalHook(hook), zap.WithPanicHook(hook)))

	var err error
	if !e.survives(func() { e.member, err = embed.StartEtcd(config) }) {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("start etcd in %s: %w", e.dir, err)
	}
	select {
	case <-e.member.Server.ReadyNotify():
	case <-ctx.Done():
		return fmt.Errorf("start etcd: %w", context.Cause(ctx))
	}
	requester := &progressRequester{}
	e.rpc = v3rpc.Server(e.member.Server, nil, requester.afterRead,
		grpc.ChainStreamInterceptor(requester.aroundStream),
		// Otherwise gRPC takes the API server's keep-alive pings for abuse.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second}),
	)
	return nil
}

// survives calls f, and gives up on it if etcd crashes, which may leave its locks held.
func (e *etcd) survives(f func()) bool {
	returned := make(chan struct{})
	go func() {
		f()
		close(returned)
	}()
	select {
	case <-returned:
		return true
	case <-e.crashed:
		return false
	}
}

// crashHook ends a goroutine where etcd would end the process, as it does when its disk is full.
type crashHook func(cause error)

func (report crashHook) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	cause := fmt.Errorf("etcd failed: %s", entry.Message)
	for _, field := range fields {
		if err, ok := field.Interface.(error); ok {
			cause = fmt.Errorf("%w: %w", cause, err)
		}
	}
	report(cause)
	runtime.Goexit()
}

// watch yields every write from now on.
func (e *etcd) watch(ctx context.Context) (mvcc.WatchStream, error) {
	stream := e.member.Server.Watchable().NewWatchStream()
	// An end that is empty but not nil stands for the last key.
	if _, err := stream.Watch(ctx, 0, []byte{0}, []byte{}, 0); err != nil {
		return nil, fmt.Errorf("watch etcd: %w", err)
	}
	return stream, nil
}

// revision is not ok if etcd has crashed.
func (e *etcd) revision() (revision int64, ok bool) {
	var current int64
	if !e.survives(func() { current = e.member.Server.KV().Rev() }) {
		return 0, false
	}
	return current, true
}

// compact forgets the revisions before one, unless it has done so.
func (e *etcd) compact(ctx context.Context, revision int64) error {
	e.compacted.Store(revision)
	if _, err := e.member.Server.Compact(ctx, &etcdserverpb.CompactionRequest{Revision: revision}); !errors.Is(err, mvcc.ErrCompacted) {
		return err
	}
	return nil
}

func (e *etcd) serve() {
	_ = e.rpc.Serve(e.listener) // It ends only by stopServing.
}

func (e *etcd) stopServing() {
	if e.rpc != nil {
		e.rpc.Stop()
	}
	e.listener.Close()
}

func (e *etcd) close() error {
	if !e.crashing.Load() && e.member != nil {
		e.survives(e.member.Close)
	}
	return e.removeSocketDir()
}
