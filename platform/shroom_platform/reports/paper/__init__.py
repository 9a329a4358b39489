"""The archive for the overview paper."""
