"""The organizers' workflows that cross several subjects."""
