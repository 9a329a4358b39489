"""The organizers' pages. The rules that they apply belong to the other subjects."""
