apiVersion: v2
name: feelwire
description: Polarity, emotion and cause for each tracked target in a stream of posts.
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
