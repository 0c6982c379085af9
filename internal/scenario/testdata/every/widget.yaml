apiVersion: example.com/v1
kind: Widget
metadata:
  name: a
spec:
  size: ${{ vars.size }}
  host: a.${{ ns }}.svc
  script: echo ${HOME} $(NAME) $${{ kept }}
