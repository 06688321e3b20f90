"""Where media, matchers, scoring and the store meet."""
