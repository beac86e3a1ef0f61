"""From a query to the memories that help, best first."""
