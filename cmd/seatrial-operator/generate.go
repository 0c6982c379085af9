package main

// The API's deep-copy methods, the CRDs and the roles come from markers in the code that this command links.

//go:generate controller-gen object crd paths=../../controllers/api/... output:crd:dir=../../controllers/config/crd
//go:generate controller-gen rbac:roleName=seatrial-operator paths=.;../../controllers/... output:rbac:dir=../../controllers/config/rbac
