"""Splits and their versions as the database stores them, and the boards that they form."""
