apiVersion: v2
name: motto
version: 1.0.0
