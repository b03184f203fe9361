apiVersion: v2
name: kured
version: 6.1.0
description: A stand-in, with the scheduling of the real chart
