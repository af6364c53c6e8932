"""What is particular to training a poem model."""
