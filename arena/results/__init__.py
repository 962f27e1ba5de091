"""What every piece of work gives back: a summary and tables, which can be plotted, saved and opened again."""
