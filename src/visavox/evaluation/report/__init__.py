"""Reports: one self-contained page, with its figures as SVG and its tables as CSV and LaTeX."""
