"""How one call's turns open, move and close matters."""
