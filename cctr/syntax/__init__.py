"""Lark grammars for files, placeholders and expressions, and the registry of directives."""
