"""What the recogniser hears."""
