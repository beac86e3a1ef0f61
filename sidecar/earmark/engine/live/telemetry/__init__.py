"""A live call's events as metrics and spans, which hold no words."""
