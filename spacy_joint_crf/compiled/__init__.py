"""What every numba kernel is built from, and the network's compiled layers."""
