"""thinc layers and the registered architectures."""
