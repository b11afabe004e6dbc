"""The figures that validation logs beside the loss, gathered over batches and devices."""
