"""The page, in one headless Chromium, against a real sidecar. It is a package so that the browser ends with it."""
