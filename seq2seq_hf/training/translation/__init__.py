"""What is particular to training a translator."""
