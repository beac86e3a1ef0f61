"""The routes, a module for each subject. They check a request's shape and key, and call the engine."""
