"""A fitted model as steps of plain arithmetic, which is how it scores other customers and is saved."""
