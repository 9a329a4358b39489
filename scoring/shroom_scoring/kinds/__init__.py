"""The kinds of task. Each is a class that a `Task` configures, and `registry` finds them all."""
