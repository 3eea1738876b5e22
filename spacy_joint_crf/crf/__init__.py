"""Scores in; best analyses, marginals and gradients out. Knows nothing of text."""
