"""The kinds that judge a whole output, by one or more criteria.

Each type of answer is one file, such as `binary.py`. The other files serve them all.
"""
