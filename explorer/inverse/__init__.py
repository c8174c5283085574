"""From data to a model: the methods, their table and their result."""
