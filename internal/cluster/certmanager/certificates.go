package certmanager

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/history"
)

// memo is what the manager remembers of a Certificate.
type memo struct {
	// nextKey is kept from one attempt at issuing to the next.
	nextKey crypto.Signer
	// generation and secretVersion are those at which the Secret was last written.
	generation    int64
	secretVersion string
}

// keeper looks after one Certificate for one pass.
type keeper struct {
	*pass
	*memo
	order
	object      *history.Change
	certificate *certificate
	aliases     []string
	// current is the Secret, and held what is in it. Either may be nil.
	current *corev1.Secret
	held    *keyPair
}

func (p *pass) keepCertificates(ctx context.Context) (err error) {
	living := map[types.UID]*memo{}
	for _, object := range p.all(certificateKind) {
		k := &keeper{pass: p, memo: cmp.Or(p.memos[types.UID(object.UID)], &memo{}), object: object, certificate: &certificate{}}
		living[types.UID(object.UID)] = k.memo
		mistake := errors.Unwrap(object.Decode(k.certificate))
		if mistake == nil {
			k.order, mistake = k.certificate.Spec.order()
		}
		if mistake != nil {
			err = errors.Join(err, p.refuse(ctx, object, mistake))
		} else if k.certificate.DeletionTimestamp == nil {
			err = errors.Join(err, k.keep(ctx))
		}
	}
	p.memos = living
	return err
}

func (k *keeper) keep(ctx context.Context) error {
	c := k.certificate
	k.current, k.aliases = k.secret(c.Spec.SecretName, c.Namespace), k.serving.aliasesOf(c)
	if rival := k.rival(); rival != nil {
		return k.report(ctx, rival, nil)
	}
	flaw := k.inspect()
	due := cmp.Or(flaw, k.renewal())
	if due == nil && !k.lacksAliases() {
		if k.generation != c.Generation || k.secretVersion != k.current.ResourceVersion {
			if err := k.writeSecret(ctx, maps.Clone(k.current.Data)); err != nil {
				return err
			}
		}
		return k.report(ctx, nil, nil)
	}

	// A certificate that only gains names keeps its key, so that what it has signed stays valid.
	keepKey := due == nil || c.Spec.PrivateKey.RotationPolicy == "Never"
	due = cmp.Or(due, because("RequestChanged", "Issuing certificate for the names by which a controller is called in this run"))
	blocked := func(obstacle error) error {
		if flaw != nil {
			flaw = because(flaw.reason, "%s, but %v", flaw.message, obstacle)
		}
		return k.report(ctx, flaw, due)
	}
	a, err := k.resolve(c.Spec.IssuerRef, c.Namespace)
	if err != nil {
		return blocked(err)
	}
	if !c.Status.Conditions.hold(issuing) {
		if err := k.report(ctx, flaw, due); err != nil {
			return err
		}
	}
	data, err := k.issue(a, keepKey)
	if err != nil {
		return blocked(err)
	}
	if err := k.writeSecret(ctx, data); err != nil {
		return errors.Join(err, blocked(err))
	}
	k.nextKey = nil
	if k.held, err = keyPairIn(data); err != nil {
		return err
	}
	return setStatus(ctx, k.pass, k.object, &c.Status, k.status(nil, nil, c.Status.Revision+1))
}

// rival says so if the Secret is that of another Certificate, which still wants it.
func (k *keeper) rival() *cause {
	if k.current == nil {
		return nil
	}
	owner := k.world.certificate(k.current.Annotations[certificateAnnotation], k.current.Namespace)
	if owner == nil || owner.UID == k.certificate.UID || owner.Spec.SecretName != k.current.Name {
		return nil
	}
	return because("IncorrectCertificate", "Secret was issued for %q, which names the same Secret", owner.Name)
}

// inspect reads the Secret, and says what keeps the Certificate from being ready. The reasons are cert-manager's.
func (k *keeper) inspect() *cause {
	const preface = "Issuing certificate as Secret "
	if k.current == nil {
		return because("DoesNotExist", preface+"does not exist")
	}
	if len(k.current.Data[corev1.TLSPrivateKeyKey]) == 0 || len(k.current.Data[corev1.TLSCertKey]) == 0 {
		return because("MissingData", preface+"does not contain a private key and a certificate")
	}
	var err error
	if k.held, err = keyPairIn(k.current.Data); err != nil {
		return because("InvalidKeyPair", preface+"contains an invalid key-pair: %v", err)
	}
	c, issued, noted := k.certificate, k.held.chain[0], k.current.Annotations
	issuer := issuerRef{Name: noted[issuerNameAnnotation], Kind: noted[issuerKindAnnotation], Group: noted[issuerGroupAnnotation]}
	switch changed := differences(issued, &k.template, k.aliases, c.Status.Revision == 0); {
	case issuer != issuerRef{} && issuer.withDefaults() != c.Spec.IssuerRef.withDefaults():
		return because("IncorrectIssuer", preface+"was previously issued by %q", issuer)
	case cmp.Or(noted[certificateAnnotation], c.Name) != c.Name:
		return because("IncorrectCertificate", preface+"was issued for %q", noted[certificateAnnotation])
	case typeOf(k.held.key) != k.key:
		return because("SecretMismatch", "Existing private key is not up to date for spec")
	case len(changed) > 0:
		return because("RequestChanged", preface+"is not up to date for %v", changed)
	case time.Now().After(issued.NotAfter):
		return because("Expired", "Certificate expired on %s", issued.NotAfter.Format(time.RFC1123))
	}
	return nil
}

// renewal says why a certificate that has no flaw is to be issued again.
func (k *keeper) renewal() *cause {
	// That is how `cmctl renew` asks.
	if asked := meta.FindStatusCondition(k.certificate.Status.Conditions, issuing); asked != nil && asked.Status == metav1.ConditionTrue {
		return &cause{asked.Reason, asked.Message}
	}
	if k.held == nil {
		return nil
	}
	switch at := k.certificate.Spec.renewalTime(k.held.chain[0]); {
	case at.IsZero():
	case time.Now().Before(at):
		k.comeBackAt(at)
	default:
		return because("Renewing", "Renewing certificate as renewal was scheduled at %s", at)
	}
	return nil
}

// issue returns the data of the Secret.
func (k *keeper) issue(a *authority, keepKey bool) (map[string][]byte, error) {
	key, err := k.chooseKey(keepKey)
	if err != nil {
		return nil, err
	}
	encoded, err := k.certificate.Spec.PrivateKey.encode(key)
	if err != nil {
		return nil, err
	}
	chain, root, err := a.sign(withAliases(k.template, k.aliases), key.Public(), key)
	return map[string][]byte{corev1.TLSPrivateKeyKey: encoded, corev1.TLSCertKey: chain, authorityKey: root}, err
}

func (k *keeper) chooseKey(keep bool) (_ crypto.Signer, err error) {
	if keep && k.current != nil {
		if key := keyIn(k.current.Data[corev1.TLSPrivateKeyKey]); key != nil && typeOf(key) == k.key {
			return key, nil
		} else if key != nil {
			return nil, fmt.Errorf("the key in secret/%s is not as spec.privateKey asks, and its rotationPolicy is Never", k.current.Name)
		}
	}
	if k.nextKey != nil && typeOf(k.nextKey) == k.key {
		return k.nextKey, nil
	}
	k.busy.Store(true)
	if c := k.certificate; c.Labels[history.HarnessLabel] != "" && c.Status.Revision == 0 {
		k.nextKey, err = k.key.generateOnce(c.Name)
	} else {
		k.nextKey, err = k.key.generate()
	}
	return k.nextKey, err
}

// report writes why the Certificate is not ready, and why it is being issued. Either may be nil.
func (k *keeper) report(ctx context.Context, flaw, due *cause) error {
	return setStatus(ctx, k.pass, k.object, &k.certificate.Status, k.status(flaw, due, k.certificate.Status.Revision))
}

func (k *keeper) status(flaw, due *cause, revision int) certificateStatus {
	c := k.certificate
	why := cmp.Or(flaw, because(ready, "Certificate is up to date and has not expired"))
	status := certificateStatus{Revision: revision, Conditions: c.Status.Conditions.with(ready, flaw == nil, why, c.Generation)}
	if due != nil {
		status.Conditions = status.Conditions.with(issuing, true, due, c.Generation)
	} else {
		status.Conditions = status.Conditions.without(issuing)
	}
	if k.held != nil {
		issued := k.held.chain[0]
		status.NotBefore.Time, status.NotAfter.Time, status.RenewalTime.Time = issued.NotBefore, issued.NotAfter, c.Spec.renewalTime(issued)
	}
	return status
}
