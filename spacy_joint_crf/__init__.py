"""Chinese word segmentation, tagging, NER and parsing for spaCy with a joint CRF."""

__version__ = "0.1.0"
