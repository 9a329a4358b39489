"""The routes that serve images, and the page on which organizers add them."""
