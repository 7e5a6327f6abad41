apiVersion: v1
kind: Service
metadata: {{- include "mailtable.metadata" (list $ "console") | nindent 2 }}
spec:
  selector: {{- include "mailtable.selector" (list $ "console") | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata: {{- include "mailtable.metadata" (list $ "metrics") | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  selector: {{- include "mailtable.selector" (list $ "") | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
