"""The reports of raters. Each verb has a module with `findings`, `drawings` and `raters`."""
