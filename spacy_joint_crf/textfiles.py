"""Users' text files as strings."""
