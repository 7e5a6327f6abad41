"""Vectorized evaluation of the expression trees that core's parser builds."""
