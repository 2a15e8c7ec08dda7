"""Read an API's description, and judge requests and responses by it."""
