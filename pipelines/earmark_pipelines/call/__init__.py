"""The call machine: words, requests and results in; searches, writes and primers out."""
