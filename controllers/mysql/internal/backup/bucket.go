package backup

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// partSize is held in memory during an upload. S3 takes 10,000 parts, which makes 1.2 TiB.
const partSize = 128 << 20

// A bucket is a store that speaks S3.
type bucket struct {
	client       *minio.Client
	name, prefix string
}

func openBucket(spec v1.S3Store, folder string) (store, error) {
	endpoint, err := url.Parse(spec.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrHopeless, err)
	}
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	if spec.CABundle != "" {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(spec.CABundle)) {
			return nil, fmt.Errorf("%w: caBundle holds no certificate", ErrHopeless)
		}
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewEnvAWS(), Secure: endpoint.Scheme == "https", Region: spec.Region, Transport: transport,
	})
	return bucket{client, spec.Bucket, folder + "/"}, err
}

func (b bucket) put(ctx context.Context, name string, content io.Reader) error {
	_, err := b.client.PutObject(ctx, b.name, b.prefix+name, content, -1, minio.PutObjectOptions{PartSize: partSize})
	return err
}

func (b bucket) get(ctx context.Context, name string) (io.ReadCloser, error) {
	return b.client.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
}

func (b bucket) list(ctx context.Context) (names []string, err error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix, Recursive: true}) {
		if object.Err != nil {
			return nil, object.Err
		}
		names = append(names, strings.TrimPrefix(object.Key, b.prefix))
	}
	return names, ctx.Err()
}

func (b bucket) remove(ctx context.Context, name string) error {
	return b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})
}
