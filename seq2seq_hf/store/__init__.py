"""A model's folder: finding it, loading it and saving it."""
