"""Several pipelines on one test set: counts, intervals, tables and plots."""
