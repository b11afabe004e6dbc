"""The losses, and the figures that training and generating report."""
