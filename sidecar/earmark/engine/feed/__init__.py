"""The change feed: working out what is new of each caller, and delivering it. None of it is on a call's path."""
