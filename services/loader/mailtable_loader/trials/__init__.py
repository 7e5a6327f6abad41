"""Trials: a feed's files go through the loader's parser and rules, as if into an empty table.

The impact preview and `mailtable test` are trials. They write nothing.
"""
