"""Chinese word segmentation, tagging, NER and parsing for spaCy with a joint CRF."""

import catalogue

__version__ = "0.1.0"

attributes = catalogue.create("spacy_joint_crf", "attributes", entry_points=True)
"""Users' own attributes: functions from a unit's text to any value with a stable `str`."""
