"""Pictures of a graph or a model."""
