"""Linear programs and systems of inequalities."""
