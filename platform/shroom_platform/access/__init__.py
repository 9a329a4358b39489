"""Who may see and do what. Pages, the API and exports get data only through here."""
