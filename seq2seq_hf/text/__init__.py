"""Text before and after the model: tokenizers, sentences, and what is copied instead of translated."""
