"""The assertion engine: a pure function of case, observation and bindings."""
