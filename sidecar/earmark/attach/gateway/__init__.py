"""`earmark gateway`: hosted platforms' webhooks and the LLM proxy, over HTTP, in front of a sidecar."""
