"""Classical Chinese verse: its rules, a checker, and a poet that keeps them."""
