"""What the counts mean to a grower. Pure: no clock, no files."""
