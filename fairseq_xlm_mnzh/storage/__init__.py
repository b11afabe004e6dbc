"""What users keep, in versioned formats: the prepared folder, checkpoints and the model folder."""
