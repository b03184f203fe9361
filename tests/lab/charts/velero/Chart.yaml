apiVersion: v2
name: velero
version: 12.1.0
description: A stand-in that runs the real Velero. The lab adds the CRDs, which Velero prints
