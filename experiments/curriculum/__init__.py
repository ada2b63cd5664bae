"""What the bundled model trains on. `mix` gives the share of each kind of scene."""
