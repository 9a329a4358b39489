"""Pages for signing in, tokens and password resets."""
