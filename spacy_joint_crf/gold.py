"""How a `Doc` says what is known of it."""

MISSING, INSIDE, OUTSIDE, BEGINS = range(4)
"""The values of spaCy's ENT_IOB."""

UNSEGMENTED = "crf_unsegmented"
"""The span group of text whose word boundaries are unknown. Its tokens are not gold words, but
the edges of each span and of the entities in it are word boundaries."""

ENTITY_TYPES = "crf_entity_types"
"""One span over the whole `Doc` for each entity type that its annotators looked for. Where the
group exists, "O" rules out those types only."""
