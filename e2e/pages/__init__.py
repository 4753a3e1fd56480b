"""The saved page and the live page, in real browsers."""
