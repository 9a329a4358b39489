"""The stored models of analysis. The analyses themselves are in `studies`."""
