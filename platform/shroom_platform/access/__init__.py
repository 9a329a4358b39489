"""Who may see and do what. `gold` and `scores` are the gates to what may be hidden."""
