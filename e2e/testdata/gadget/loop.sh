# With the bug "one-check", the first ConfigMap stands for both.
while sleep 0.5; do
  names=$(kubectl get gadgets,configmaps -o name) || continue
  for gadget in $(echo "$names" | sed -n 's|^gadget.*/||p'); do
    for part in first second; do
      [ "$1" = one-check ] && guard=first || guard=$part
      echo "$names" | grep -qx "configmap/$gadget-$guard" ||
        kubectl create configmap "$gadget-$part" --from-literal=at="$(date)" --from-literal=pid=$$
    done
  done
done
