package launcher

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"time"
)

// webhookLimit is how long a replica may take to begin serving webhooks.
const webhookLimit = 60 * time.Second

func (r *replica) webhookAddress() netip.AddrPort {
	return netip.AddrPortFrom(loopback, uint16(r.ports.lookUp(r.spec.Webhook.Port)))
}

// probeWebhook marks an incarnation as serving once it completes a TLS handshake.
func (r *replica) probeWebhook(i *incarnation) {
	const firstPoll, lastPoll = 2 * time.Millisecond, 50 * time.Millisecond
	for pause := firstPoll; ; pause = min(pause+pause/4, lastPoll) {
		conn, err := r.host.Dial(r.ctx, r.webhookAddress())
		if err == nil {
			// Only where it is called by URL must the certificate be ours.
			config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: loopback.String(), InsecureSkipVerify: !r.webhookRelays[""].IsValid()}
			config.RootCAs.AppendCertsFromPEM(r.authorities())
			secure := tls.Client(conn, config)
			err = secure.HandshakeContext(r.ctx)
			secure.Close()
		}
		if err == nil {
			close(i.serving)
			return
		}
		if untrusted := new(tls.CertificateVerificationError); errors.As(err, &untrusted) {
			i.webhookErr <- r.position.Errorf("%s serves webhooks with a certificate that is not the one in ${{ certDir }}; "+
				"pass it that directory or, if it makes its own certificates, name its manifests in `deployment` and set `isolation: cluster`", r.party)
			return
		}
		select {
		case <-time.After(pause):
		case <-i.ended:
			return
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *replica) awaitWebhook(ctx context.Context) error {
	if r.spec.Webhook == nil {
		return nil
	}
	expired := time.After(webhookLimit)
	for {
		i := r.current.Load()
		if i == nil {
			return nil
		}
		select {
		case <-i.serving:
			return nil
		case err := <-i.webhookErr:
			return err
		case <-i.ended:
			if i.failure != nil || r.isDown() {
				return i.failure
			}
			time.Sleep(progressPoll) // Its successor is about to start.
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-expired:
			return r.failure(fmt.Sprintf("%s does not serve webhooks on port %d after %s", r.party, r.spec.Webhook.Port, webhookLimit),
				append(r.logSoFar(), "if it listens on another port, say so in `webhook: {port: ...}`")...)
		}
	}
}

func (r *replica) isDown() bool {
	r.starting.Lock()
	defer r.starting.Unlock()
	return r.down || r.ctx.Err() != nil
}
