apiVersion: v2
name: longhorn
version: 1.13.0
