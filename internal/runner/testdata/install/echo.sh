#!/bin/sh
echo "got $*"
kubectl get configmaps > /dev/null
exec sleep 600
