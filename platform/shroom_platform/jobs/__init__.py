"""Background work. A database row is the job, and a broker message only wakes a worker."""
