package v1

// ConditionRestored holds once a cluster with spec.restore has the backup's data.
const ConditionRestored = "Restored"

// Backup says when a cluster is backed up, and where to.
type Backup struct {
	// Schedule is a CronJob's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// Keep is how many backups stay in the store.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=7
	// +optional
	Keep int32 `json:"keep,omitempty"`

	// TimeoutSeconds is how long one backup may take, with all its tries.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=43200
	// +optional
	TimeoutSeconds int64 `json:"timeoutSeconds,omitempty"`

	Store BackupStore `json:"store"`
}

// Restore says what a new cluster begins with.
type Restore struct {
	// Cluster names the cluster that was backed up.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9]*$`
	// +kubebuilder:validation:MaxLength=63
	Cluster string `json:"cluster"`

	// Namespace is that cluster's, if it is another.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9]*$`
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Time is the point to go back to, in RFC 3339; that of the newest backup if unset.
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Time string `json:"time,omitempty"`

	Store BackupStore `json:"store"`
}

// BackupStore is where backups lie, each cluster's under NAMESPACE/NAME.
// +kubebuilder:validation:XValidation:rule="has(self.claimName) != has(self.s3)",message="give either claimName or s3"
type BackupStore struct {
	// ClaimName names a PersistentVolumeClaim.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ClaimName string `json:"claimName,omitempty"`

	// +optional
	S3 *S3Store `json:"s3,omitempty"`
}

// S3Store is a bucket of an S3-compatible store.
type S3Store struct {
	// Endpoint is a URL without a path, such as https://s3.eu-west-1.amazonaws.com.
	// +kubebuilder:validation:Pattern=`^https?://[^/@?#\s]+/?$`
	// +kubebuilder:validation:MaxLength=300
	Endpoint string `json:"endpoint"`

	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=63
	Bucket string `json:"bucket"`

	// Region is asked of the store if unset.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Region string `json:"region,omitempty"`

	// SecretName names a Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName"`

	// CABundle holds, in PEM, the authorities that vouch for the endpoint in place of the public ones.
	// +kubebuilder:validation:MaxLength=32768
	// +optional
	CABundle string `json:"caBundle,omitempty"`
}
