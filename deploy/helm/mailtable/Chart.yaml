apiVersion: v2
name: mailtable
description: Load email attachments into Postgres or MySQL exactly once, and hear when they stop arriving.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
