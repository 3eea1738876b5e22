"""The spaCy components, their tokenizer and their scorers."""
