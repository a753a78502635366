"""Tools for working on Trapwatch; not part of the package."""
