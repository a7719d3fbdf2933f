"""The comparison graph: its Laplacian, its spectrum and the information that it holds."""
