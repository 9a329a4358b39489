"""Where a system goes wrong. All of it reads gold, and none of it knows a task's shape."""
