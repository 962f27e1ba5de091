"""Figures and the HTML report, drawn from summaries and tables alone."""
