"""Code that only makes the network faster or leaner. Each part computes what a few lines of plain torch would."""
