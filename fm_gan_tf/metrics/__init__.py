"""Text and arrays in, numbers out. Nothing here knows a model."""
