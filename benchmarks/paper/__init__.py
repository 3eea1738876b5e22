"""The experiment of Yang et al. (2016): discrete, neural and joint models on each task."""
