"""The processes that do the work of live calls, so that one interpreter does not cap the machine."""
