"""Tells a feed's `supplier_contact` about held and overdue files."""
