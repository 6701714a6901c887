"""Shows the table as text or as a picture."""
