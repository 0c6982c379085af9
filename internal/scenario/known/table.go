package known

type row struct {
	kind, plural, versions, shortNames string
	traits                             traits
}

type traits int

const (
	status traits = 1 << iota
	clusterScoped
)

const istioVersions = "v1 v1beta1 v1alpha3"

var table = map[string][]row{
	"autoscaling.k8s.io": {
		{"VerticalPodAutoscaler", "verticalpodautoscalers", "v1", "vpa", status},
		{"VerticalPodAutoscalerCheckpoint", "verticalpodautoscalercheckpoints", "v1", "vpacheckpoint", 0},
	},
	CertManager: {
		{"Certificate", "certificates", "v1", "cert certs", status},
		{"CertificateRequest", "certificaterequests", "v1", "cr crs", status},
		{"ClusterIssuer", "clusterissuers", "v1", "ciss", status | clusterScoped},
		{"Issuer", "issuers", "v1", "iss", status},
	},
	"cilium.io": {
		{"CiliumClusterwideNetworkPolicy", "ciliumclusterwidenetworkpolicies", "v2", "ccnp", status | clusterScoped},
		{"CiliumNetworkPolicy", "ciliumnetworkpolicies", "v2", "cnp ciliumnp", status},
	},
	"external-secrets.io": {
		{"ClusterExternalSecret", "clusterexternalsecrets", "v1 v1beta1", "ces", status | clusterScoped},
		{"ClusterSecretStore", "clustersecretstores", "v1 v1beta1", "css", status | clusterScoped},
		{"ExternalSecret", "externalsecrets", "v1 v1beta1", "es", status},
		{"PushSecret", "pushsecrets", "v1alpha1", "ps", status},
		{"SecretStore", "secretstores", "v1 v1beta1", "ss", status},
	},
	"externaldns.k8s.io": {
		{"DNSEndpoint", "dnsendpoints", "v1alpha1", "", status},
	},
	"gateway.networking.k8s.io": {
		{"BackendTLSPolicy", "backendtlspolicies", "v1 v1alpha3", "btlspolicy", status},
		{"Gateway", "gateways", "v1 v1beta1", "gtw", status},
		{"GatewayClass", "gatewayclasses", "v1 v1beta1", "gc", status | clusterScoped},
		{"GRPCRoute", "grpcroutes", "v1", "", status},
		{"HTTPRoute", "httproutes", "v1 v1beta1", "", status},
		{"ListenerSet", "listenersets", "v1", "lset", status},
		{"ReferenceGrant", "referencegrants", "v1beta1 v1", "refgrant", 0},
		{"TCPRoute", "tcproutes", "v1alpha2 v1", "", status},
		{"TLSRoute", "tlsroutes", "v1 v1alpha3 v1alpha2", "", status},
		{"UDPRoute", "udproutes", "v1alpha2 v1", "", status},
	},
	"grafana.integreatly.org": {
		{"Grafana", "grafanas", "v1beta1", "", status},
		{"GrafanaDashboard", "grafanadashboards", "v1beta1", "", status},
		{"GrafanaDatasource", "grafanadatasources", "v1beta1", "", status},
		{"GrafanaFolder", "grafanafolders", "v1beta1", "", status},
	},
	"k8s.cni.cncf.io": {
		{"NetworkAttachmentDefinition", "network-attachment-definitions", "v1", "net-attach-def", 0},
	},
	"keda.sh": {
		{"ClusterTriggerAuthentication", "clustertriggerauthentications", "v1alpha1", "cta clustertriggerauth", status | clusterScoped},
		{"ScaledJob", "scaledjobs", "v1alpha1", "sj", status},
		{"ScaledObject", "scaledobjects", "v1alpha1", "so", status},
		{"TriggerAuthentication", "triggerauthentications", "v1alpha1", "ta triggerauth", status},
	},
	"monitoring.coreos.com": {
		{"Alertmanager", "alertmanagers", "v1", "am", status},
		{"AlertmanagerConfig", "alertmanagerconfigs", "v1alpha1", "amcfg", status},
		{"PodMonitor", "podmonitors", "v1", "pmon", status},
		{"Probe", "probes", "v1", "prb", status},
		{"Prometheus", "prometheuses", "v1", "prom", status},
		{"PrometheusAgent", "prometheusagents", "v1alpha1", "promagent", status},
		{"PrometheusRule", "prometheusrules", "v1", "promrule", status},
		{"ScrapeConfig", "scrapeconfigs", "v1alpha1", "scfg", status},
		{"ServiceMonitor", "servicemonitors", "v1", "smon", status},
		{"ThanosRuler", "thanosrulers", "v1", "ruler", status},
	},
	"networking.istio.io": {
		{"DestinationRule", "destinationrules", istioVersions, "dr", status},
		{"EnvoyFilter", "envoyfilters", "v1alpha3", "", status},
		{"Gateway", "gateways", istioVersions, "gw", status},
		{"ServiceEntry", "serviceentries", istioVersions, "se", status},
		{"Sidecar", "sidecars", istioVersions, "", status},
		{"VirtualService", "virtualservices", istioVersions, "vs", status},
		{"WorkloadEntry", "workloadentries", istioVersions, "we", status},
		{"WorkloadGroup", "workloadgroups", istioVersions, "wg", status},
	},
	"route.openshift.io": {
		{"Route", "routes", "v1", "", status},
	},
	"security.istio.io": {
		{"AuthorizationPolicy", "authorizationpolicies", "v1 v1beta1", "ap", status},
		{"PeerAuthentication", "peerauthentications", "v1 v1beta1", "pa", status},
		{"RequestAuthentication", "requestauthentications", "v1 v1beta1", "ra", status},
	},
	"security.openshift.io": {
		{"SecurityContextConstraints", "securitycontextconstraints", "v1", "scc", clusterScoped},
	},
	Snapshots: {
		{"VolumeSnapshot", "volumesnapshots", "v1", "", status},
		{"VolumeSnapshotClass", "volumesnapshotclasses", "v1", "", clusterScoped},
		{"VolumeSnapshotContent", "volumesnapshotcontents", "v1", "", status | clusterScoped},
	},
}
