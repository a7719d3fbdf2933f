"""From each shard's file to rankings of all the shards' items."""
