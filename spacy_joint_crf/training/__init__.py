"""Registered functions for the training sections of a config."""
