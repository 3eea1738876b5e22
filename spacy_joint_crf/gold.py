"""Span groups through which a gold `Doc` says what it does not know."""

UNSEGMENTED = "crf_unsegmented"
"""Text whose word boundaries are unknown. Its tokens are not gold words, but the edges of each
span and of the entities in it are word boundaries."""

ENTITY_TYPES = "crf_entity_types"
"""One span over the whole `Doc` for each entity type that its annotators looked for. Where the
group exists, "O" rules out those types only."""
