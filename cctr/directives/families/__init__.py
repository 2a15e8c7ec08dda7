"""The entries of the directives, in a module for each family."""
