package certmanager

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"sync"

	"k8s.io/client-go/util/keyutil"
)

const rsaKey, ecdsaKey, ed25519Key = "RSA", "ECDSA", "Ed25519"

var curves = map[int]elliptic.Curve{256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}

// keyType is an algorithm, and a size where that has any.
type keyType struct {
	algorithm string
	size      int
}

func (s keySpec) keyType() (keyType, error) {
	if s.Encoding != "" && s.Encoding != "PKCS1" && s.Encoding != "PKCS8" {
		return keyType{}, fmt.Errorf("spec.privateKey.encoding is %q; want PKCS1 or PKCS8", s.Encoding)
	}
	switch cmp.Or(s.Algorithm, rsaKey) {
	case rsaKey:
		const least, most = 2048, 8192
		if size := cmp.Or(s.Size, least); size >= least && size <= most {
			return keyType{rsaKey, size}, nil
		}
		return keyType{}, fmt.Errorf("spec.privateKey.size is %d; for RSA, want %d to %d", s.Size, least, most)
	case ecdsaKey:
		if size := cmp.Or(s.Size, 256); curves[size] != nil {
			return keyType{ecdsaKey, size}, nil
		}
		return keyType{}, fmt.Errorf("spec.privateKey.size is %d; for ECDSA, want 256, 384 or 521", s.Size)
	case ed25519Key:
		return keyType{algorithm: ed25519Key}, nil
	}
	return keyType{}, fmt.Errorf("spec.privateKey.algorithm is %q; want RSA, ECDSA or Ed25519", s.Algorithm)
}

func typeOf(key crypto.Signer) keyType {
	switch public := key.Public().(type) {
	case *rsa.PublicKey:
		return keyType{rsaKey, public.N.BitLen()}
	case *ecdsa.PublicKey:
		return keyType{ecdsaKey, public.Params().BitSize}
	}
	return keyType{algorithm: ed25519Key}
}

func (t keyType) generate() (crypto.Signer, error) {
	switch t.algorithm {
	case rsaKey:
		return rsa.GenerateKey(rand.Reader, t.size)
	case ecdsaKey:
		return ecdsa.GenerateKey(curves[t.size], rand.Reader)
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return key, err
}

// firstKeys holds the first key of each Certificate that came with a controller's manifests.
// Every run would otherwise begin by making the same RSA keys, which takes longer than many a run.
var firstKeys sync.Map

func (t keyType) generateOnce(certificate string) (crypto.Signer, error) {
	generate, _ := firstKeys.LoadOrStore(fmt.Sprint(certificate, t), sync.OnceValues(t.generate))
	return generate.(func() (crypto.Signer, error))()
}

// encode gives PEM. What cert-manager calls PKCS1 is each algorithm's own format, and Ed25519 has none.
func (s keySpec) encode(key crypto.Signer) ([]byte, error) {
	if s.Encoding != "PKCS8" && s.Algorithm != ed25519Key {
		return keyutil.MarshalPrivateKeyToPEM(key)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: der}), err
}

// keyIn returns nil unless the PEM holds a key.
func keyIn(encoded []byte) crypto.Signer {
	parsed, _ := keyutil.ParsePrivateKeyPEM(encoded)
	key, _ := parsed.(crypto.Signer)
	return key
}
