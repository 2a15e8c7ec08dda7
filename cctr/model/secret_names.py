"""The endings, in any case of letters, by which a variable's name says that it is secret."""

SECRET_ENDINGS = ("TOKEN", "SECRET", "PASSWORD", "_KEY")
