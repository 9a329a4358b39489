"""The images that datapoints name: reading archives of them, storing and finding them."""
