"""Gathers the measures of scoring/ over the batches and devices of a validation, and logs them beside the loss."""
