"""What every numba kernel is built from: the decorator and vector instructions."""
