"""`mailtable.Client`: the operations as blocking Python calls."""
