"""Harnesses that run one service, or a whole deployment, for a test."""
