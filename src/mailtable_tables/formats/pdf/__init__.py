"""Tables in PDFs. Coordinates are in points, with x to the right and y downwards as text reads."""
