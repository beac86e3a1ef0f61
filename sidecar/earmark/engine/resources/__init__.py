"""What every part of the engine shares: models, threads, caches, each tenant's policy, and metrics."""
