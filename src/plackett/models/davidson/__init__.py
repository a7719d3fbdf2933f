"""Davidson's model of ties."""
