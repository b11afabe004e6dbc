"""What the recipes need beside shell: stage records, fingerprints, run folders and tables. No torch."""
