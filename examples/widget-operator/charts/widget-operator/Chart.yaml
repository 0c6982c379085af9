apiVersion: v2
name: widget-operator
description: Deploys the widget operator.
version: 0.1.0
appVersion: "0.1.0"
