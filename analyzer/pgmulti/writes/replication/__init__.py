"""The changes that a publisher's script sends to a subscriber."""
