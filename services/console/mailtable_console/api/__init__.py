"""/api/v1. Each function checks the role and calls one operation.

The pages call these same functions, and only add the rendering.
"""
