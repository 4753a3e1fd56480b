"""The disk queue: its file, the repair of that file, whose turn it is, and the tasks that deliver from it."""
