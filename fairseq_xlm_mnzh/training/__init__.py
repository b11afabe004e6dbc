"""The Python side of the recipes: launching, planning, stage records, result tables and the report page."""
