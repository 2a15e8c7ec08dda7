"""The directives: an entry for each, a module for each family, and the resolver."""
